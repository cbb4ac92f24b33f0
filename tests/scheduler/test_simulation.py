"""Thirty random days on the real store and timetable, checked against due times worked out apart from them."""

import random
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim

from mimo_tui.base.errors import BadInput
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.records import CANCELLED, Cause, Ending, Reason
from mimo_tui.scheduler.task import Action, Task
from mimo_tui.scheduler.timetable import Timetable
from mimo_tui.scheduler.when.grammar import parse_when
from mimo_tui.store.database import Database
from tests.support.rig import HandClock, at

START = at("2027-03-01T00:00")  # the month holds clock changes in New York and Berlin
END = START + timedelta(days=30)
EXPRESSIONS = ("*/20 * * * *", "7 * * * *", "30 2 * * *", "0 9 * * 1-5", "15 */3 * * *", "0 0 1,15 * 1")
ZONES = ("UTC", "America/New_York", "Europe/Berlin", "Asia/Shanghai")
COMMAND = Action("command", "work", "command")
KEEPALIVE = policy.Keepalive(1, timedelta(minutes=20))


class World:
    """Two hosts share the store. A task's run keeps it busy for a random time."""

    def __init__(self, path, rng):
        self.path, self.rng, self.clock = path, rng, HandClock(START)
        self.hosts = [self.open(), self.open()]
        self.expected = {}
        self.busy = {}
        self.started = []
        self.latest = START

    def open(self):
        db = Database(self.path)
        return db, Timetable(db, self.clock, {COMMAND.name: COMMAND}, lambda: KEEPALIVE, lambda *notice: None)

    def add_task(self):
        rng, now, (_, table) = self.rng, self.clock.now, self.hosts[0]
        zone, period = rng.choice(ZONES), timedelta(minutes=rng.randrange(25, 900))
        kind = rng.choice(("cron", "cron", "interval", "once"))
        if kind == "cron":
            when, times = rng.choice(EXPRESSIONS), []
            for time in CronSim(when, now.astimezone(ZoneInfo(zone))):
                times.append(at(time.isoformat()))
                if times[-1] > END + timedelta(days=5):
                    break
        elif kind == "interval":
            when, times = f"every {period.seconds}s", [now + period * step for step in range(1, 2100)]
        else:
            when, times = f"in {period.seconds}s", [now + period]
        max_late = timedelta(minutes=10) if rng.random() < 0.3 else None
        task = Task(rng.randbytes(4).hex(), when, COMMAND, "true", parse_when(when, now, "UTC", zone), "/", now)
        task = replace(task, max_late=max_late, jitter=rng.random() < 0.3)
        table.add(policy.armed(task, policy.following(task, now), now))
        self.expected[task.id] = times

    def work(self):
        db, table = self.rng.choice(self.hosts)
        now = self.clock.now
        self.latest = max(self.latest, now)
        table.queue_due(())
        for run, done_at in list(self.busy.items()):
            if done_at <= now:
                table.finish(
                    run, self.rng.choice((Ending("ok"), Ending("ok"), Ending("failed", Reason(Cause.FAILED, "exit 1"))))
                )
                del self.busy[run]
        for run in list(table.runs.queued("work", ())):
            with db.write():
                task = table.tasks[run.task_id]
                if reason := policy.reason_to_skip(task, run, now):
                    table.finish(run, Ending("skipped", reason))
                elif len(self.busy) < 3 and (claimed := table.claim(task, run, "host", None)):
                    assert all(other.task_id != task.id for other in self.busy), "a task overlapped itself"
                    self.started.append((task.id, run.due_at))
                    self.busy[claimed[1]] = now + timedelta(minutes=self.rng.expovariate(1 / 15))

    def meddle(self):
        db, table = self.rng.choice(self.hosts)
        with db.write():
            task = table.tasks[self.rng.choice(list(self.expected))]
            if task.state == "active":
                table.pause(task) if self.rng.random() < 0.7 else table.end(task, CANCELLED)
            else:
                self.revive(table, task)

    def revive(self, table, task):
        if task.state == "paused":
            table.revive(task)
        elif task.reason == CANCELLED:
            with suppress(BadInput):  # a one-shot that was cancelled while it ran
                table.restore(task)

    def restart(self):
        for db, _ in self.hosts:
            db.close()
        self.clock.now += timedelta(hours=self.rng.uniform(0, 8)) // timedelta(seconds=1) * timedelta(seconds=1)
        self.hosts = [self.open(), self.open()]
        for run in self.hosts[0][1].runs.running():
            self.hosts[0][1].finish(run, Ending("interrupted", Reason(Cause.CRASHED, "crashed")))
        self.busy.clear()


@pytest.mark.parametrize("seed", range(3))
def test_every_due_time_is_run_merged_or_skipped_with_a_reason_and_none_twice(tmp_path, seed):
    rng = random.Random(seed)
    world = World(tmp_path / "store.db", rng)
    for _ in range(8):
        world.add_task()
    while world.clock.now < END:
        world.clock.now += timedelta(seconds=rng.randrange(1, 1800))
        world.work()
        chance = rng.random()
        if chance < 0.005:
            world.add_task()
        elif chance < 0.04:
            world.meddle()
        elif chance < 0.047:
            world.restart()
        elif chance < 0.057:
            world.clock.now += timedelta(minutes=rng.randrange(-300, 600))

    db, table = world.hosts[0]
    world.clock.now = max(world.clock.now, world.latest)
    for task_id in [*world.expected] * 2:  # a restored task may come back paused
        with db.write():
            world.revive(table, table.tasks[task_id])
    table.queue_due(())

    assert len(set(world.started)) == len(world.started) > 500
    statuses = defaultdict(int)
    for task_id, times in world.expected.items():
        runs, task = table.runs.history(task_id, 10_000)[::-1], table.tasks[task_id]
        owed = [time for time in times if task.progress.slot is None or time < task.progress.slot]
        assert task.progress.next_run is None or task.progress.next_run > world.clock.now
        for run in runs:
            statuses[run.status] += 1
            statuses["merged"] += run.times > 1
            assert run.status != "skipped" or run.reason
            served = [time for time in owed if run.first_due <= time <= run.due_at]
            assert served == owed[: len(served)], "a due time has no run"
            assert min(len(served), 1001) == run.times
            owed = owed[len(served) :]
        assert not owed
    assert all(statuses[status] for status in ("ok", "failed", "skipped", "interrupted", "merged"))
