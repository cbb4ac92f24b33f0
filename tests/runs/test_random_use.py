"""Random verbs, replies, clock jumps and restarts on the real host, with what must hold whatever happens."""

import random
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest

from mimo_tui.base.errors import BadInput
from mimo_tui.views.events import Trouble
from tests.support.model_server import call, fail

WHENS = ("every 7m", "*/20 * * * *", "0 * * * *", "in 10m", "in 3h")
OPTIONS = (
    "--max-runs 2",
    "--expires 5h",
    "--jitter",
    "--max-late 2m",
    "--active-hours 09:00-15:00",
    "--busy steer",
    "--busy skip",
    "--into own",
    "--budget 4000",
    "--if 'test -e flag'",
    "--on-change 'ls'",
    "--after t0",
)
VERBS = (
    *("pause {}", "resume {}", "resume {}", "cancel {}", "restore {}", "restore {}", "renew {}", "run {}"),
    *("approve {}", "deny {}", "snooze {} 20m", "snooze {} 3h", "update {} --max-runs 1"),
    *(f"update {{}} --when '{when}'" for when in WHENS[1:4]),
)
REPLIES = (
    *["done", "[quiet] nothing"] * 3,
    *(fail(503), fail(503, retry_after=1500), fail(401), fail(404)),
    call("write", path="note", content="x"),
    call("cron", action="loop", delay_seconds=600, prompt="again"),
)


def new_task(rng, name):
    start = rng.choice([f"schedule '{when}'" for when in WHENS] + ["loop 600"])
    text = rng.choice((f"'check {name}'", f"'check {name}'", "'!true'", "stretch --remind"))
    return f"{start} {text} --name {name} {' '.join(rng.sample(OPTIONS, rng.randrange(4)))}"


def check(rig):
    core = rig.core
    assert not [event for event in rig.events if isinstance(event, Trouble)]
    for task in core.tasks.listed(ended=True):
        runs, live = rig.runs(task.id), core.runs.live(task.id)
        assert task.state != "broken"
        assert Counter(run.status for run in live)["running"] <= 1, "it overlaps itself"
        assert all(run.reason for run in runs if run.status in ("skipped", "failed", "interrupted"))
        assert not [run for run in runs if run.reason.startswith(("Internal error", "it could not"))]
        if task.state == "active":
            assert task.progress.slot or task.progress.question or live, "it will neither fire nor end"
            assert task.progress.next_run is None or task.progress.next_run > core.now(), "a due time was left"
        else:
            assert all(run.manual or run.status == "running" for run in live), "it has stopped, but will run"
        for run in live:
            is_explained = core.holds.on(task) or task.active_hours or task.is_gated or len(live) > 1
            assert run.status == "running" or is_explained, "a run waits for nothing"


@pytest.mark.parametrize("seed", range(6))
def test_no_task_is_stuck_doubled_or_ended_without_a_cause(model, launch, clock, project, seed):
    rng, replies, rig = random.Random(seed), random.Random(seed), launch()
    model.respond = lambda body: replies.choice(REPLIES)
    names = []
    for _ in range(150):
        chance = rng.random()
        with suppress(BadInput):
            if len(names) < 3 or chance < 0.03:
                rig.cron(new_task(rng, name := f"t{len(names)}"))
                names.append(name)
            elif chance < 0.55:
                rig.cron(rng.choice(VERBS).format(rng.choice(names)))
            elif chance < 0.6:
                flag = project / "flag"
                flag.unlink() if flag.exists() else flag.touch()
            elif chance < 0.63:
                rig.step()
                rig.close()
                rig = launch()
            else:
                clock.now += timedelta(minutes=rng.choice((1, 5, 10, 20, 20, 60, 240, 1500, -40)))
        if rng.random() < 0.3:
            rig.step()
        else:
            rig.settle()
            check(rig)
