"""Asking for permission: in a panel above the prompt for a typed turn, and in a dialog for a task."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.widget import Widget

from mimo_tui.base.text import one_line
from mimo_tui.views.session import Choice, QuestionView
from mimo_tui.views.transcript import diff_line
from mimo_tui.widgets.canvas import LineCanvas
from mimo_tui.widgets.dialog import Dialog
from mimo_tui.widgets.input import post_in_order
from mimo_tui.widgets.keys import key_names
from mimo_tui.widgets.pane import Pane
from mimo_tui.widgets.text.styled import Spans, width_of
from mimo_tui.widgets.text.wrap import wrapped

_DIFF_INKS = {"+": "success", "-": "error", "⋯": "secondary"}
_FOR_A_TURN: Mapping[Choice, str] = {"once": "once", "here": "this conversation", "always": "always", "no": "no"}
_FOR_A_TASK: Mapping[Choice, str] = {"once": "for this task", "always": "always", "no": "no"}


class QuestionText(Pane):
    """All that a yes would allow, and the keys that answer."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "answer('once')", "Yes: once, or for the task that asks", id="question.yes"),
        Binding("c", "answer('here')", "Yes, for this conversation", id="question.conversation"),
        Binding("a", "answer('always')", "Yes, always", id="question.always"),
        Binding("n", "answer('no')", "No", id="question.no"),
    ]

    @dataclass
    class Answered(Message):
        question: QuestionView
        choice: Choice

    def __init__(self, choices: Mapping[Choice, str], share: float) -> None:
        """`share` is how much of the screen's height it may take."""
        super().__init__(self._describe, id="question", shows_focus=False)
        self.question: QuestionView | None = None
        self.choices = choices
        self._share = share

    def _describe(self, width: int) -> list[Spans]:
        if not (question := self.question):
            return []
        parts = [(question.subject, "bold"), (f"A lasting yes allows {', '.join(question.rules)}", "muted")]
        shown = (diff_line(line, number) for number, line in enumerate(question.diff.splitlines()))
        parts += [(line, _DIFF_INKS.get(line[:1], "muted")) for line in shown if line is not None]
        return [[(line, ink)] for text, ink in parts for line in wrapped(text, width)]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return min(super().get_content_height(container, viewport, width), max(3, int(viewport.height * self._share)))

    def draw(self, width: int, height: int) -> list[Spans]:
        """The last row counts the lines that are out of view, so that nobody says yes to what they have not seen."""
        lines = super().draw(width, height)
        if hidden := self.total - self._window.stop:
            lines[-1] = [(f" ↓ {hidden + 1:,} more lines", "warning bold")]
        return lines

    def action_answer(self, choice: Choice) -> None:
        if choice not in self.choices or not self.question:
            raise SkipAction
        post_in_order(self, self.Answered(self.question, choice))


class Answers(LineCanvas):
    DEFAULT_CSS = "Answers { height: 1; }"
    _IDS: ClassVar = {"once": "yes", "here": "conversation", "always": "always", "no": "no"}

    def __init__(self, text: QuestionText) -> None:
        super().__init__()
        self._text = text
        self._ends: dict[Choice, int] = {}

    def on_mount(self) -> None:
        self.watch(self._text, "has_focus", self.redraw)

    def draw(self, width: int, height: int) -> list[Spans]:
        keys, is_live = key_names(self._text), self._text.has_focus
        way_in = key_names(self.app).get("app.answer", "")
        line = [(" ", "")] if is_live else [(" ", ""), (f" {way_in} ", "warning reverse bold"), (" then ", "")]
        for choice, words in self._text.choices.items():
            key = keys[f"question.{self._IDS[choice]}"]
            line += [(f" {key} ", "warning reverse bold") if is_live else (key, "bold"), (f" {words}  ", "")]
            self._ends[choice] = width_of(line)
        return [line]

    def on_click(self, event: events.Click) -> None:
        """The first click only moves the focus here, since the panel may have just appeared under the pointer."""
        if not self._text.has_focus:
            self._text.focus(scroll_visible=False)
        elif choice := next((choice for choice, end in self._ends.items() if event.x < end), None):
            self._text.action_answer(choice)


class QuestionPanel(Widget):
    """Never takes the focus by itself, so nothing that is being typed can answer it."""

    DEFAULT_CSS = """
    QuestionPanel {
        display: none; height: auto; border: round $warning; border-title-style: bold;
        & > QuestionText { height: auto; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.text = QuestionText(_FOR_A_TURN, 0.45)

    def compose(self) -> ComposeResult:
        yield from (self.text, Answers(self.text))

    def show(self, question: QuestionView | None) -> None:
        self.text.question, self.display = question, question is not None
        if question:
            self.border_title = Content(f"Allow {one_line(question.tool)}?")
            self.text.rewrite()
            self.text.go(0)


class TaskQuestion(Dialog[Choice]):
    DEFAULT_CSS = """
    TaskQuestion > #frame {
        max-width: 100; padding: 1 0 0 0; border: round $warning;
        & > QuestionText { height: auto; margin-bottom: 1; }
    }
    """
    AUTO_FOCUS = "QuestionText"

    def __init__(self, task_name: str, question: QuestionView) -> None:
        super().__init__(f"Allow {question.tool} for “{task_name}”?")
        self._text = QuestionText(_FOR_A_TASK, 0.7)
        self._text.question = question

    def compose_body(self) -> ComposeResult:
        yield from (self._text, Answers(self._text))

    def on_question_text_answered(self, message: QuestionText.Answered) -> None:
        message.stop()
        self.finish(message.choice)
