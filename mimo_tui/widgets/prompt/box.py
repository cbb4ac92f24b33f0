"""Where messages are typed: an editor with history and a menu of completions."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widget import Widget

from mimo_tui.views.session import Completion
from mimo_tui.widgets.input import post_in_order
from mimo_tui.widgets.prompt.draft import Draft
from mimo_tui.widgets.prompt.editor import Editor
from mimo_tui.widgets.prompt.menu import Menu

Complete = Callable[[str], Sequence[Completion]]
"""Given the draft up to the cursor."""
SentLines = Callable[[], Sequence[str]]
"""Oldest first."""

_LONGEST_COMPLETED = 4_000
_REMEMBERED = 200
_COMPLETABLE = re.compile(r"\A/|(?<!\S)@\S*\Z")
_COMMAND_NAME = re.compile(r"/\S*")


class PromptEditor(Editor):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "send", "Send", id="prompt.send"),
        Binding("tab", "complete", "Complete a command, task or file", id="prompt.complete"),
        Binding("escape", "close_menu", "Close the menu", id="prompt.close_menu"),
    ]

    @dataclass
    class Submitted(Message):
        """The draft has left the editor for the history. `take_back` returns it."""

        draft: Draft

    def __init__(self, complete: Complete, history: SentLines) -> None:
        super().__init__(placeholder="Ask, or say what to do and when")
        self.menu = Menu()
        self._complete = complete
        self._history = history
        self._sent: deque[str] = deque(maxlen=_REMEMBERED)
        # While walking the history: texts from the newest back, and the drafts visited, by steps back from the user's.
        self._past: list[str] = []
        self._visited: dict[int, Draft] = {}
        self._back = 0
        self._refused: Draft | None = None

    def edited(self) -> None:
        super().edited()
        before = self.draft.raw[: self.draft.cursor]
        wanted = _COMPLETABLE.search(before) and len(before := self.draft.expand(before)) <= _LONGEST_COMPLETED
        self.menu.offer(self._complete(before) if wanted else (), before)

    def show_without_menu(self) -> None:
        self.menu.offer(())
        self.show_draft()

    def on_blur(self) -> None:
        self.menu.offer(())

    def action_close_menu(self) -> None:
        if not self.menu.display:
            raise SkipAction
        self.menu.offer(())

    def action_complete(self) -> None:
        if chosen := self.menu.chosen:
            self.draft.replace(0, self.draft.cursor, chosen.text)
        self.edited()

    def action_vertical(self, step: int) -> None:
        if self.menu.choices:
            self.menu.move(step)
        else:
            super().action_vertical(step)

    def past_edge(self, step: int) -> None:
        if self._back == 0 and step < 0:
            self._past = list(dict.fromkeys(reversed([*self._history(), *self._sent])))
            self._visited = {}
        if 0 <= (back := self._back - step) <= len(self._past):
            self._visited[self._back] = self.draft
            self.draft = self._visited.get(back) or Draft(self._past[back - 1])
            self._back = back
            self.show_without_menu()

    def action_send(self) -> None:
        draft = self.draft
        if self._enter_completes():
            self.action_complete()
        elif draft.raw.endswith("\\", 0, draft.cursor):
            draft.replace(draft.cursor - 1, draft.cursor, "\n")
            self.edited()
        elif (text := draft.text).strip():
            self._sent.append(text)
            self.draft, self._back, self._past, self._visited = Draft(), 0, [], {}
            self._refused = None
            self.show_without_menu()
            # Bubbling up to the app would add a millisecond to the benchmark row "Enter to request".
            post_in_order(self.app, self.Submitted(draft))

    def take_back(self, draft: Draft) -> None:
        """Put a refused draft before what has been typed since, or below one that was refused before it."""
        if self.draft is self._refused:
            self.draft.append(f"\n{draft.text}")
        elif self.text != draft.text:  # else Up has brought it back already
            draft.append(self.text)
            self.draft = self._refused = draft
        self.show_without_menu()

    def _enter_completes(self) -> bool:
        chosen, raw = self.menu.chosen, self.draft.raw
        if chosen is None or self.menu.moved:
            return chosen is not None
        at_end = self.draft.cursor == len(raw)
        return at_end and bool(_COMMAND_NAME.fullmatch(raw)) and chosen.text.strip().lower() != raw.lower()


class PromptBox(Widget):
    """The editor, under its menu."""

    DEFAULT_CSS = """
    PromptBox {
        height: auto; border-top: solid $border-blurred;
        & > PromptEditor { padding: 0 1; }
    }
    """

    def __init__(self, complete: Complete, history: SentLines) -> None:
        super().__init__()
        self._editor = PromptEditor(complete, history)

    def compose(self) -> ComposeResult:
        yield self._editor.menu
        yield self._editor

    def on_menu_clicked(self) -> None:
        self._editor.action_complete()

    def take_back(self, draft: Draft) -> None:
        self._editor.take_back(draft)

    @property
    def text(self) -> str:
        """The whole draft, with pastes unfolded. Setting it can be undone."""
        return self._editor.text

    @text.setter
    def text(self, text: str) -> None:
        draft = self._editor.draft
        draft.replace(0, len(draft.raw), text)
        self._editor.show_without_menu()

    def insert(self, text: str) -> None:
        """Type `text` at the cursor."""
        self._editor.draft.insert(text)
        self._editor.edited()

    def focus_editor(self) -> None:
        self.screen.set_focus(self._editor, scroll_visible=False)
