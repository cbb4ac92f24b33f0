"""Putting a typed turn's need to the user, one question at a time."""

import threading

from mimo_tui.agent.permissions.need import Need, Refused
from mimo_tui.config.settings import add_allow_rules
from mimo_tui.conversations.conversation import Job
from mimo_tui.runs.core import Core
from mimo_tui.views.events import QuestionChanged
from mimo_tui.views.session import Choice, QuestionView


class Approvals:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._lock = threading.Lock()
        self._waiting: list[tuple[QuestionView, list[Choice], threading.Event]] = []

    def ask(self, job: Job, need: Need) -> None:
        """Blocks the job's thread. Returns on a yes, else raises `Refused`."""
        choices: list[Choice] = []
        waiter = (QuestionView(need.tool, need.subject, need.diff, need.rules), choices, threading.Event())
        with self._lock:
            self._waiting.append(waiter)
            self._announce()
        with job.cancel.waking(waiter[2].set):
            waiter[2].wait()
        with self._lock:
            self._waiting = [other for other in self._waiting if other is not waiter]
            self._announce()
        if not choices or choices[0] == "no":
            raise Refused("the user said no. Do not try another way to do the same.")
        if choices[0] == "always":
            add_allow_rules(self._core.paths, need.rules)
            self._core.reload()
        elif choices[0] == "here" and job.conversation:
            self._core.archive.grant(job.conversation.id, need.rules)

    def answer(self, question: QuestionView, choice: Choice) -> None:
        """Counts only for the very question that was shown."""
        with self._lock:
            for asked, choices, answered in self._waiting:
                if asked is question:
                    choices.append(choice)
                    answered.set()

    def _announce(self) -> None:
        self._core.emit(QuestionChanged(self._waiting[0][0] if self._waiting else None))
