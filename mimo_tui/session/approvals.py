"""Putting a typed turn's need to the user, one question at a time."""

import shlex
import threading

from mimo_tui.agent.permissions.need import Need, Refused
from mimo_tui.conversations.archive import Archive
from mimo_tui.runs.configuration import Configuration
from mimo_tui.runs.jobs import Job
from mimo_tui.views.events import Emit, QuestionChanged, Trouble
from mimo_tui.views.session import Choice, QuestionView


class Approvals:
    def __init__(self, config: Configuration, archive: Archive, emit: Emit, *, has_screen: bool) -> None:
        self._config = config
        self._archive = archive
        self._emit = emit
        self._has_screen = has_screen
        self._lock = threading.Lock()
        self._waiting: list[tuple[QuestionView, list[Choice], threading.Event]] = []

    def ask(self, job: Job, need: Need) -> None:
        """Blocks the job's thread. Returns on a yes, else raises `Refused`."""
        if not self._has_screen:
            rules = " ".join(f"--allow {shlex.quote(rule)}" for rule in need.rules)
            refusal = f"Not allowed, and nobody can be asked here. The user can allow it with {rules}."
            self._emit(Trouble(f"{need.tool}: Not run: {refusal}"))
            raise Refused(refusal)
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
            self._config.allow_always(need.rules)
        elif choices[0] == "here" and job.conversation:
            self._archive.grant(job.conversation.id, need.rules)

    def answer(self, question: QuestionView, choice: Choice) -> None:
        """Counts only for the very question that was shown."""
        with self._lock:
            for asked, choices, answered in self._waiting:
                if asked is question:
                    choices.append(choice)
                    answered.set()

    def _announce(self) -> None:
        self._emit(QuestionChanged(self._waiting[0][0] if self._waiting else None))
