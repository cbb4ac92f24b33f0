"""A process's share of the work: its scheduler thread, its open conversations and its jobs.

`lock` guards the jobs and the conversations' turns and queues. It is taken before the store's lock, never after.
"""

import shlex
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from mimo_tui.agent.permissions.need import Need, Refused
from mimo_tui.agent.tools.base import Tool
from mimo_tui.base.errors import Problem
from mimo_tui.conversations.conversation import Conversation, Job, OpenConversations, Typed
from mimo_tui.runs import gates, upkeep
from mimo_tui.runs.actions import command as plain_run
from mimo_tui.runs.core import Core
from mimo_tui.runs.dispatch import Dispatcher
from mimo_tui.runs.finishing import STOPPING, finish_run
from mimo_tui.scheduler.records import CANCELLED, CANCELLED_BY_MODEL, Ending
from mimo_tui.scheduler.worker import GLANCE_SECONDS, Worker
from mimo_tui.store.database import StoreError
from mimo_tui.store.presence import Role
from mimo_tui.views.events import StatusChanged, TasksChanged, Trouble, TurnEnded

_STOP_SECONDS = 1.0
_LULL = timedelta(milliseconds=20)

MakeTools = Callable[["Host", Job], list[Tool]]


def _refuse(job: Job, need: Need) -> None:
    rules = " ".join(f"--allow {shlex.quote(rule)}" for rule in need.rules)
    raise Refused(f"Not allowed, and nobody can be asked here. The user can allow it with {rules}.")


class Host:
    def __init__(self, core: Core, role: Role, make_tools: MakeTools) -> None:
        """`make_tools` gives the tools that a turn has besides the built-in ones."""
        self.core = core
        self.role = role
        self.fires = role != "guest" and not core.why_not_firing
        self.name, self._presence = core.presence.join(role if self.fires else "guest")
        self.make_tools = make_tools
        self.ask: Callable[[Job, Need], None] = _refuse
        """Puts a typed turn's need to the user. Returns on a yes, else raises `Refused`."""
        self.after_step: Callable[[], bool] = lambda: False
        """The window's share of each step; true if it wants another soon."""
        self.only_run = 0
        """The one run that a host which does not fire may take."""
        self.lock = threading.RLock()
        self.jobs: set[Job] = set()
        self.conversations = OpenConversations(core)
        self.dispatcher = Dispatcher(self)
        self._worker = Worker(core.now, self.step, self._is_outdated, self._report_death)
        self.is_stopping = False
        self._upkeep = upkeep.Upkeep(core)
        self._tidied_at: datetime | None = None
        self._last_death = ""
        core.db.on_change = self._on_change
        core.hide_keys()

    def start(self) -> None:
        self._worker.start()

    def wake(self) -> None:
        self._worker.wake()

    def start_no_more(self) -> None:
        self.is_stopping = True

    def stop(self) -> None:
        """End all work within about a second. Queued runs stay in the store for the next host."""
        self.start_no_more()
        with self.lock:
            jobs = list(self.jobs)
        for job in jobs:
            job.cancel.set(STOPPING)
        deadline = time.monotonic() + _STOP_SECONDS
        self._worker.stop(_STOP_SECONDS / 2)
        for job in jobs:
            job.done.wait(deadline - time.monotonic())
        self._presence.release()

    def is_shown(self, conversation: Conversation | None) -> bool:
        return conversation is not None and conversation.id == self.conversations.shown

    def step(self) -> datetime:
        """Do all that is due; gives the time of the next step."""
        core, began, began_at = self.core, time.monotonic(), self.core.now()
        with self.lock:
            if self.is_stopping:
                return core.now() + upkeep.GAP
            due = self._next_time()
            if due and due <= core.now():
                core.timetable.queue_due(self.conversations.attended)
            others_run = self._see_to_running()
            if any_queued := core.runs.any_queued():
                self.dispatcher.dispatch()
            must_look_again = self.after_step() | others_run | any_queued | any(job.resume_at for job in self.jobs)
            due = self._next_time()
        now = core.now()
        if self.fires and not (self._tidied_at and self._tidied_at <= now < self._tidied_at + upkeep.GAP):
            self._tidied_at = now
            self._upkeep.tidy(now)
        if not (self.jobs or any_queued or (due and due < now + _LULL)):
            core.db.use_lull()
        self._last_death = ""
        # Thousands of held runs make a step slow; looking at them again must not take up the processor.
        soon = timedelta(seconds=min(max(GLANCE_SECONDS, (time.monotonic() - began) * 20), 10))
        return min(filter(None, [due, began_at + (soon if must_look_again else upkeep.GAP)]))

    def send(self, conversation: Conversation, typed: Typed) -> None:
        """Start what the user typed, or queue it ahead of any fire."""
        with self.lock:
            conversation.typed.append(typed)
            self._next_typed(conversation)
        self.core.emit(StatusChanged())

    def start_fire(self, job: Job, *, takes_turn: bool) -> None:
        assert job.fire
        if takes_turn:
            from mimo_tui.runs.actions.prompt import run_prompt

            self._take_turn(job)
            self._launch(job, partial(run_prompt, self, job))
        elif job.fire[1].lane == "poll":
            self._launch(job, partial(gates.poll, self.core, *job.fire, job.cancel))
        else:
            self._launch(job, partial(plain_run.run_task_command, self, job))

    def step_aside(self, job: Job, until: datetime) -> bool:
        """Give up the job's turn and its place until then, and wait to have them back. False if cancelled."""
        with self.lock:
            job.resumed.clear()
            job.resume_at = until
            self._give_up_turn(job)
        with job.cancel.waking(job.resumed.set):
            job.resumed.wait()
        return not job.cancel.is_set

    def _next_time(self) -> datetime | None:
        return self.core.tasks.next_time(self.conversations.attended) if self.fires else None

    def _see_to_running(self) -> bool:
        """Recover runs that nobody runs, stop cancelled ones and resume waiting ones. True if other hosts have any."""
        core, others_run = self.core, False
        ours = {run.id for job in self.jobs for _, run in job.fires}
        for run in core.runs.running():
            if run.host != self.name and core.presence.is_alive(run.host or ""):
                others_run = True
            elif run.id not in ours:
                upkeep.recover(core, run, was_ours=run.host == self.name)
        for job in self.jobs:
            if job.fire is None:
                continue
            task = core.tasks[job.fire[0].id]
            has_stopped = task.state not in ("active", job.fire[0].state)
            if has_stopped and (task.reason in (CANCELLED, CANCELLED_BY_MODEL) or job.resume_at):
                job.cancel.set(f"the task was {'paused' if task.is_live else CANCELLED}")
            elif job.resume_at and job.resume_at <= core.now():
                self._resume(job)
        return others_run

    def _resume(self, job: Job) -> None:
        if job.conversation and not job.conversation.turn and self.dispatcher.has_room("work"):
            job.resume_at = None
            self._take_turn(job)
            job.resumed.set()

    def _next_typed(self, conversation: Conversation) -> None:
        from mimo_tui.session.chat import run_typed

        if conversation.typed and not conversation.turn and not self.is_stopping:
            typed = conversation.typed.popleft()
            job = Job(conversation.folder, conversation, typed.model)
            self._take_turn(job)
            self._launch(job, partial(run_typed, self, job, typed))

    def _take_turn(self, job: Job) -> None:
        assert job.conversation
        job.conversation.turn = job
        job.conversation.context.run = job.fire[1].id if job.fire else None

    def _give_up_turn(self, job: Job) -> None:
        if job.conversation and job.conversation.turn is job:
            job.conversation.turn = None
            self._next_typed(job.conversation)
        self.wake()
        self.core.emit(StatusChanged())

    def _launch(self, job: Job, work: Callable[[], None]) -> None:
        if job.conversation:
            self.conversations.acquire(job.conversation.id, job.folder)
        self.jobs.add(job)
        threading.Thread(target=self._work, args=(job, work), name="job", daemon=True).start()
        self.core.emit(StatusChanged())

    def _work(self, job: Job, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            self._report_fault(job, error)
        finally:
            with self.lock:
                self.jobs.discard(job)
                self._give_up_turn(job)
                if job.conversation:
                    self.conversations.release(job.conversation)
            job.done.set()

    def _report_fault(self, job: Job, fault: Exception) -> None:
        core, conversation = self.core, job.conversation
        text = str(fault) if isinstance(fault, Problem) else f"Internal error: {fault!r}"
        ending = Ending("failed", text, lasting=not isinstance(fault, StoreError))  # a full disk pauses no task
        try:
            if conversation:
                conversation.add("error", f"{job.fire[0].name}: {text}" if job.fire else text)
            for _, run in job.fires:
                finish_run(core, run, ending, on_screen=self.is_shown(conversation))
        except Problem as error:
            core.emit(Trouble(str(error)))
        if conversation and not job.fire:
            core.emit(TurnEnded(conversation.id, "", text, 0))

    def _on_change(self) -> None:
        self.wake()
        self.core.emit(TasksChanged())

    def _is_outdated(self) -> bool:
        try:
            reloaded = self.core.reload()
        except Problem as error:
            reloaded = False
            self.core.emit(Trouble(f"{error} The earlier settings stay in force."))
        if changed := self.core.db.changed_elsewhere() or reloaded:
            self.core.emit(TasksChanged())
        return changed

    def _report_death(self, error: BaseException) -> None:
        cause = str(error) if isinstance(error, Problem) else repr(error)
        state = "has stopped" if self.core.db.damage else "stopped and is being restarted"
        if cause != self._last_death and not self.is_stopping:
            self._last_death = cause
            with suppress(Exception):
                self.core.emit(Trouble(f"The scheduler {state}: {cause}"))
