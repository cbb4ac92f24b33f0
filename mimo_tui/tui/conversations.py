"""The conversation picker."""

from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType

from mimo_tui.base.errors import Problem
from mimo_tui.base.text import count, one_line
from mimo_tui.scheduler.when.zones import show_time
from mimo_tui.session.session import Session
from mimo_tui.tui.worker import Worker
from mimo_tui.views.session import ConversationView
from mimo_tui.widgets.bars import short_path
from mimo_tui.widgets.keys import key_names
from mimo_tui.widgets.picker import Option, Picker

_SEARCH = "Search titles and all that was said"


class ConversationPicker(Picker):
    """Dismisses with the id of the conversation to open."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f2,ctrl+r", "rename", "Rename", id="conversations.rename"),
        Binding("ctrl+x", "delete", "Delete", id="conversations.delete"),
    ]

    def __init__(self, session: Session, worker: Worker) -> None:
        super().__init__("Conversations")
        self._session = session
        self._worker = worker
        self._search = ""
        self._renaming = self._deleting = ""
        self.field.reset("", _SEARCH)

    def narrow(self) -> None:
        if not self._renaming:
            self._search = self.field.text
            self._read()

    def moved(self) -> None:
        if self._deleting:
            self._deleting = ""
            self.say("")

    def action_choose(self) -> None:
        if self._renaming:
            rename = partial(self._session.library.rename, self._renaming, self.field.text)
            self._worker.submit(rename, lambda _: self._end_renaming(), self.show_problem, holds_keys=True)
        else:
            super().action_choose()

    def action_close(self) -> None:
        if self._renaming:
            self._end_renaming()
        else:
            super().action_close()

    def action_rename(self) -> None:
        if option := self.selected:
            self._renaming, self._deleting = option.value, ""
            self.field.reset(option.label, "A new title")
            self.say(f"Renaming “{option.label}”. Enter saves it.", "secondary")

    def action_delete(self) -> None:
        if not (option := self.selected) or self._renaming:
            return
        if self._deleting != option.value:
            self._deleting, key = option.value, key_names(self)["conversations.delete"]
            return self.say(f"Press {key} again to delete “{one_line(option.label, 40)}” for good.", "warning bold")
        delete = partial(self._session.delete, option.value)
        self._worker.submit(delete, lambda _: self._read(), self.show_problem, holds_keys=True)

    def _end_renaming(self) -> None:
        renamed, self._renaming = self._renaming, ""
        self.field.reset(self._search, _SEARCH)
        self._read(renamed)

    def _read(self, selected: str = "") -> None:
        try:
            self.offer([self._option(view) for view in self._session.library.conversations(self._search)], selected)
        except Problem as problem:
            return self.show_problem(problem)
        none_found = "Nothing matches." if self._search else "There are no conversations yet."
        self.say("" if self.selected else none_found)

    def _option(self, view: ConversationView) -> Option:
        session = self._session
        marks = {
            "● unread": view.unread,
            "open elsewhere": view.open_elsewhere,
            "shown": view.id == session.conversation_id,
            count(view.tasks, "task"): view.tasks,
            show_time(view.updated_at, session.now(), session.zone): True,
        }
        folder = "" if view.folder == str(session.folder) else short_path(view.folder)
        return Option(view.id, view.title, folder, " · ".join(mark for mark, on in marks.items() if on), view.unread)
