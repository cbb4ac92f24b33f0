"""What keeps a task from running although it is due: a question, another task, a budget, a provider's refusal."""

import zlib
from collections.abc import Iterable
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

from mimo_tui.alerts.store import Alert
from mimo_tui.base.clock import to_ms
from mimo_tui.base.text import brief_number, one_line
from mimo_tui.scheduler.records import UNREVIEWED, Run, Task
from mimo_tui.scheduler.when.zones import zone

if TYPE_CHECKING:
    from mimo_tui.agent.llm.models import Model
    from mimo_tui.runs.core import Core

PROBE_GAP = timedelta(minutes=10)
_ALL = ""
"""Stands for all tasks together in the spending table."""


class Hold(NamedTuple):
    label: str
    reason: str
    keeps: bool = False
    """Whether a recurring task's run waits, rather than being skipped. A last run always waits."""
    once: str = ""
    """Set if it deserves a notice, which is given once for this key."""


class Holds:
    def __init__(self, core: "Core") -> None:
        self._core = core
        self._db = core.db

    def on(self, task: Task) -> Hold | None:
        if task.question:
            return Hold("needs approval", f"waits for approval of {one_line(task.question.subject, 120)}")
        if task.is_unreviewed:
            return Hold("paused", UNREVIEWED)
        if task.action != "prompt":
            return self._by_earlier_task(task)
        sql = "SELECT (SELECT tokens FROM spending WHERE day = ? AND task_id = ?), EXISTS (SELECT 1 FROM account_holds)"
        spent, any_account = self._db.row(sql, self._today(), _ALL)
        return (
            self._by_earlier_task(task)
            or self._by_spending(task, spent or 0)
            or (self._by_account(task) if any_account else None)
        )

    def announce(self, hold: Hold, task: Task) -> None:
        if hold.once:
            where = task.conversation or task.origin
            alert = Alert("notice", task.name, f"Held: {hold.reason}", self._core.now(), task.id, where)
            self._core.alerts.post(alert, once=hold.once)

    def spend(self, tasks: Iterable[Task], tokens: int) -> None:
        """Tasks that share a turn are each charged for it; the day's total is charged once."""
        sql = "INSERT INTO spending VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens"
        with self._db.write():
            for task_id in {_ALL, *(task.id for task in tasks)}:
                self._db.change(sql, self._today(), task_id, tokens)
            self._db.changed()

    def spent_today(self, task_id: str = _ALL) -> int:
        return self._db.value("SELECT tokens FROM spending WHERE day = ? AND task_id = ?", self._today(), task_id) or 0

    def budget_of(self, task: Task) -> int:
        return task.budget or self._core.settings.daily_tokens // 2

    def by_budget(self, task: Task) -> Hold | None:
        return self._by_spending(task, self.spent_today())

    def _by_spending(self, task: Task, by_all: int) -> Hold | None:
        cap, budget = self._core.settings.daily_tokens, self.budget_of(task)
        if by_all >= cap:
            reason = f"all scheduled runs have used today's {brief_number(cap)} tokens (daily_tokens)"
            once = f"cap {self._today()} {cap}"
        elif by_all >= budget and self.spent_today(task.id) >= budget:
            reason = f"it has used today's budget of {brief_number(budget)} tokens (--budget)"
            once = f"budget {self._today()} {task.id} {budget}"
        else:
            return None
        return Hold("held by budget", f"{reason}; it goes on tomorrow", once=once)

    def hold_account(self, model: "Model", reason: str) -> None:
        """Hold the prompts that use this key. One run is let through now and then, as a probe."""
        now, account = self._core.now(), _account(model)
        with self._db.write():
            if self._db.insert(
                "INSERT OR IGNORE INTO account_holds VALUES (?, ?, ?)", account, reason, now + PROBE_GAP
            ):
                body = f"Scheduled prompts are held until the provider takes them again. {reason}"
                self._core.alerts.post(Alert("notice", model.provider.title, body, now))

    def start_probe(self, model: "Model") -> None:
        later = self._core.now() + PROBE_GAP
        self._db.change("UPDATE account_holds SET probe_at = ? WHERE account = ?", later, _account(model))

    def release_account(self, model: "Model") -> None:
        if self._db.row("SELECT 1 FROM account_holds WHERE account = ?", account := _account(model)):
            with self._db.write():
                self._db.change("DELETE FROM account_holds WHERE account = ?", account)
                self._db.changed()

    def _by_account(self, task: Task) -> Hold | None:
        now = to_ms(self._core.now())
        held = {row[0]: row[1] for row in self._db.rows("SELECT * FROM account_holds WHERE probe_at > ?", now)}
        model = self._core.model_of(task) if held else None
        reason = held.get(_account(model)) if model else None
        return Hold("held by provider", reason) if reason else None

    def _by_earlier_task(self, task: Task) -> Hold | None:
        earlier = self._core.tasks.get(task.after) if task.after else None
        if earlier is None:
            return None
        name, runs = f"{earlier.id} ({one_line(earlier.name, 30)})", self._core.runs
        last = runs.last_started(earlier.id)
        if runs.live(earlier.id):
            above = self._by_earlier_task(earlier)
            if above and above.label == "held":
                return Hold("held", f"it comes after {name}, which is held", keeps=True)
        elif last and last.status not in ("ok", "quiet"):
            reason = f"it comes after {name}, whose run ended as {last.status}: {last.reason}"
            return Hold("held", reason, keeps=True, once=f"after {task.id} {last.id}")
        elif last and not _has_followed(runs.last_started(task.id), last):
            return None
        elif not earlier.is_live:
            reason = f"it comes after {name}, which will not run again ({earlier.reason})"
            return Hold("held", reason, keeps=True, once=f"after {task.id} {earlier.ended_at}")
        return Hold("waiting", f"it comes after {name}", keeps=True)

    def _today(self) -> str:
        return self._core.now().astimezone(zone(self._core.zone)).date().isoformat()


def _has_followed(own: Run | None, earlier: Run) -> bool:
    """One success lets one run follow it. A run that failed may be tried again."""
    if own is None or own.started_at is None or earlier.started_at is None:
        return False
    return own.status in ("ok", "quiet") and own.started_at >= earlier.started_at


def _account(model: "Model") -> str:
    """Changes with the key, so that a new key is not held for the old one's fault. Too short to give a key away."""
    provider = model.provider
    return f"{provider.name} {zlib.crc32(f'{provider.base_url} {provider.key}'.encode()) & 0xFFFFFF:06x}"
