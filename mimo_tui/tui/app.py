"""The screen: it composes the widgets, binds the keys and routes the host's events. The rules are elsewhere."""

from collections.abc import Callable
from math import inf
from time import monotonic
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from mimo_tui.commands.slash import Commands
from mimo_tui.session.session import Session
from mimo_tui.tui import guide, launch
from mimo_tui.tui.alerts import Alerter
from mimo_tui.tui.bars import Bars
from mimo_tui.tui.feed import Feed
from mimo_tui.tui.prompt import Typing
from mimo_tui.tui.sturdy import SturdyApp
from mimo_tui.tui.tasks import TaskDesk
from mimo_tui.views.events import Alerted, ConversationShown
from mimo_tui.views.session import Choice, QuestionView
from mimo_tui.widgets.dialog import Dialog
from mimo_tui.widgets.find import FindBar
from mimo_tui.widgets.keys import key_names, typed
from mimo_tui.widgets.prompt.box import PromptBox
from mimo_tui.widgets.question import QuestionPanel
from mimo_tui.widgets.transcript.view import Transcript

_NARROW = 90
_SECOND_PRESS_SECONDS = 5


class MimoApp(SturdyApp):
    TITLE = "mimo-tui"
    AUTO_FOCUS = "PromptEditor"
    CSS = """
    Screen { overflow: hidden; }
    .-narrow Sidebar { width: 1fr; }
    ToastRack { dock: top; align: right top; margin: 1 0 0 0; overflow: hidden; }
    .-wide ToastRack { padding-right: 37; }
    Toast { width: 50; max-width: 90%; margin: 0 1 1 0; padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+t", "tasks", "Go to the tasks, or back", id="app.tasks"),
        Binding("escape", "interrupt", "Go back to the prompt, or interrupt the turn", id="app.interrupt"),
        Binding("ctrl+y", "answer", "Answer a question about permission", id="app.answer"),
        Binding("ctrl+p", "palette", "All commands and actions", id="app.palette"),
        Binding("f1", "help", "Keys and commands", id="app.help"),
        Binding("ctrl+f", "find", "Search this conversation", id="app.find"),
        Binding("ctrl+o", "folds", "Unfold or fold reasoning and output", id="app.folds"),
        Binding("ctrl+g", "editor", "Write the draft in your editor", id="app.editor"),
        Binding("pageup", "page(-1)", "Scroll a page up", id="app.page_up"),
        Binding("pagedown", "page(1)", "Scroll a page down", id="app.page_down"),
        Binding("shift+up", "scroll(-1)", "Scroll a line up", id="app.line_up"),
        Binding("shift+down", "scroll(1)", "Scroll a line down", id="app.line_down"),
        Binding("ctrl+home", "top", "Go to the first message", id="app.top"),
        Binding("ctrl+end", "bottom", "Go to the newest message", id="app.bottom"),
        Binding("ctrl+c", "cancel", "Copy the selection, or clear the draft; twice to quit", id="app.cancel"),
        Binding("ctrl+q", "quit", "Quit", id="app.quit"),
    ]

    def __init__(
        self, session: Session, commands: Commands, warm_up: Callable[[], object], *, pick: bool = False
    ) -> None:
        """`warm_up` runs on another thread after the first paint. `pick` opens the conversation picker."""
        super().__init__()
        self.session, self.commands = session, commands
        self.feed, self.alerter = Feed(self), Alerter(self)
        self.typing, self.tasks = Typing(self), TaskDesk(self)
        self.transcript = Transcript(session.zone)
        self.prompt = PromptBox(self.typing.complete, self.typing.history, self.typing.submit)
        self.bars = Bars(self)
        self.status_line = self.bars.status_line
        self._chat = Vertical(self.bars.header, self.transcript)
        self._question = QuestionPanel(self._answer)
        self._find = FindBar(self.transcript)
        self._warm_up, self._pick = warm_up, pick
        self._is_in_tasks = False
        self._may_quit, self._cancelled_at = False, -inf
        self._skipped = launch.prepare(self)

    @property
    def chat_is_in_view(self) -> bool:
        return self._chat.display and not self.screen.is_modal

    @property
    def _is_at_prompt(self) -> bool:
        return self.screen_stack[0].focused in (None, *self.prompt.children)

    def compose(self) -> ComposeResult:
        yield Horizontal(self._chat, self.tasks.sidebar)
        yield from (self._question, self._find, self.prompt, self.status_line)

    def on_mount(self) -> None:
        self.session.listen(self.feed.post)
        self.feed.post(ConversationShown(self.session.conversation_id))
        self.go_to_prompt()
        with self.guard():
            self.feed.drain()
            launch.greet(self, self._skipped, pick=self._pick)
            self.session.inbox.attend()
        self.session.start()
        self.call_after_refresh(self.aside, self._warm_up)
        self.every_second(self.session.now, self.tick)

    def on_unmount(self) -> None:
        self.typing.save_history()

    def tick(self) -> None:
        """Once a second, on the second. The only thing that runs while nothing happens."""
        with self.guard():
            if self.session.now().second == 0:  # some of what is said of a task depends on the time
                self.tasks.reload()
            self.tasks.sidebar.tick()
            self.status_line.redraw()
            self.alerter.flush()
            self.typing.save_history()

    async def take_input(self, event: events.Key | events.Paste) -> None:
        self._may_quit, self._cancelled_at = monotonic() - self._cancelled_at < _SECOND_PRESS_SECONDS, -inf
        self.status_line.flash("")
        with self.guard():
            await super().take_input(event)
            if self.return_code is None:  # the key that quits leaves a digest to the next launch
                self.session.inbox.attend()

    async def take_spare_key(self, event: events.Key) -> None:
        if self.screen.focused is self._question.asked and (text := typed(event)):
            # The user is writing, not answering.
            self.go_to_prompt()
            return self.prompt.insert(text)
        await super().take_spare_key(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.screen.is_modal or action in ("quit", "cancel", "focus_next", "focus_previous")

    def show_status(self) -> None:
        place = "tasks" if self._is_in_tasks else "prompt" if self._is_at_prompt else "elsewhere"
        self.bars.show(place, is_asking=self._question.asked.question is not None)

    def on_resize(self) -> None:
        self.call_later(self._lay_out)

    def on_descendant_focus(self) -> None:
        if focused := self.screen_stack[0].focused:
            self._is_in_tasks = focused is self.tasks.sidebar
            if focused is not self._find:
                self._find.close()
            self._lay_out()

    def _lay_out(self) -> None:
        is_wide = self.size.width >= _NARROW
        shows_tasks = (is_wide or self._is_in_tasks) and self.session.config.settings.cron_enabled
        self.set_class(is_wide, "-wide").set_class(not is_wide, "-narrow")
        self.tasks.sidebar.display, self._chat.display = shows_tasks, is_wide or not shows_tasks
        with self.guard():
            self.show_status()

    def go_to_prompt(self) -> None:
        self.prompt.focus_editor()
        self.on_descendant_focus()

    def go_to_tasks(self) -> None:
        self.tasks.check_enabled()
        self._is_in_tasks = True
        self._lay_out()
        self.tasks.sidebar.enter()

    def ask(self, question: QuestionView | None) -> None:
        if question is self._question.asked.question:
            return
        if self.screen_stack[0].focused is self._question.asked:  # the next key was meant for the earlier question
            self.go_to_prompt()
        self._question.show(question)
        if question:
            self.alerter.add(Alerted("question", f"Allow {question.tool}?", question.subject, not self.screen.is_modal))

    def _answer(self, question: QuestionView, choice: Choice) -> None:
        self.session.approvals.answer(question, choice)
        self.go_to_prompt()

    def action_tasks(self) -> None:
        self.go_to_prompt() if self._is_in_tasks else self.go_to_tasks()

    def action_interrupt(self) -> None:
        self.clear_notifications()
        if not self._is_at_prompt:
            self.go_to_prompt()
        elif not (self.typing.clear_refused() or self.session.interrupt()):
            self.screen.clear_selection()
            self.transcript.follow()

    def action_answer(self) -> None:
        if self._question.asked.question:
            self.screen.set_focus(self._question.asked, scroll_visible=False)
        else:
            self.tasks.review_question()

    def action_palette(self) -> None:
        guide.show_palette(self)

    def action_help(self) -> None:
        guide.show_help(self)

    def action_find(self, text: str = "") -> None:
        self._find.open(text)

    def action_folds(self) -> None:
        self.transcript.toggle_folds()

    def action_editor(self) -> None:
        self.go_to_prompt()
        self.typing.edit_outside()

    def action_page(self, direction: int) -> None:
        self.transcript.page(direction)

    def action_scroll(self, lines: int) -> None:
        self.transcript.scroll_lines(lines)

    def action_top(self) -> None:
        self.transcript.to_top()

    def action_bottom(self) -> None:
        self.transcript.follow()

    def action_cancel(self) -> None:
        if selected := self.screen.get_selected_text():
            self.screen.clear_selection()
            return self.typing.copy(selected)
        if self._may_quit:
            return self.exit()
        if isinstance(self.screen, Dialog):
            self.screen.action_close()
        elif self.prompt.text:
            self.prompt.text = ""
        self._cancelled_at = monotonic()
        self.status_line.flash(f"Press {key_names(self)['app.cancel']} again to quit.", "warning")
