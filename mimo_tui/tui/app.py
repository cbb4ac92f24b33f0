"""The screen: it composes the widgets, binds the keys and routes the session's events. The rules are elsewhere."""

from collections.abc import Callable
from functools import partial
from math import inf
from time import monotonic
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from mimo_tui.base.errors import BadInput
from mimo_tui.base.text import count, printable
from mimo_tui.commands.slash import Commands, Show
from mimo_tui.config.settings import save_setting
from mimo_tui.session.session import Session
from mimo_tui.tui import keymap, startup, themes
from mimo_tui.tui.alerts import Alerter
from mimo_tui.tui.base_app import BaseApp
from mimo_tui.tui.clipboard import copy_with_tools
from mimo_tui.tui.conversations import ConversationPicker
from mimo_tui.tui.editor import edit_text, editor_command
from mimo_tui.tui.feed import EventQueue, TranscriptFeed
from mimo_tui.tui.help import help_page, palette
from mimo_tui.tui.prompt import PromptController
from mimo_tui.tui.status import StatusController
from mimo_tui.tui.tasks import TaskController
from mimo_tui.tui.worker import Worker
from mimo_tui.views.events import (
    Alerted,
    ConversationShown,
    Event,
    QuestionChanged,
    StatusChanged,
    TasksChanged,
    Trouble,
)
from mimo_tui.views.session import QuestionView
from mimo_tui.views.tasks import TaskAction
from mimo_tui.widgets.dialog import Dialog
from mimo_tui.widgets.find import FindBar
from mimo_tui.widgets.keys import first_keys, key_names, typed
from mimo_tui.widgets.prompt.box import PromptEditor
from mimo_tui.widgets.prompt.draft import Draft
from mimo_tui.widgets.question import QuestionPanel, QuestionText
from mimo_tui.widgets.tasks.agenda import AgendaScreen
from mimo_tui.widgets.tasks.details import TaskDetailsScreen
from mimo_tui.widgets.tasks.form import TaskForm
from mimo_tui.widgets.tasks.sidebar import Sidebar
from mimo_tui.widgets.theme_picker import ThemePicker
from mimo_tui.widgets.transcript.view import Transcript

_NARROW = 90
_SECOND_PRESS_SECONDS = 5


class MimoApp(BaseApp):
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
        self._session, self._commands = session, commands
        self._warm_up, self._pick = warm_up, pick
        self._skipped = self._apply_settings()
        self._keys = key_names(self)
        self.worker = worker = Worker(self.call_later, self.hold_keys)
        self._transcript = Transcript(session.zone)
        self._sidebar = Sidebar(session.board, session.zone)
        self._status = StatusController(session, self._keys, self._sidebar, self._transcript)
        self._status_line = status_line = self._status.status_line
        self._prompt_controller = PromptController(session, commands, worker, status_line, self._show)
        self._tasks = TaskController(session, commands, worker, self._sidebar, status_line, self)
        self._feed = TranscriptFeed(session, worker, self._transcript, status_line)
        self._alerter = Alerter(session, self, self._keys["app.answer"])
        self.prompt = self._prompt_controller.box
        self._chat = Vertical(self._status.header, self._transcript)
        self._question = QuestionPanel()
        self._find = FindBar(self._transcript)
        self._is_in_tasks = False
        self._may_quit, self._cancelled_at = False, -inf

    def _apply_settings(self) -> list[str]:
        """Put on the user's theme and keys. Gives a line for each thing that was skipped."""
        settings = self._session.config.settings
        bad_themes = themes.install(self, self._session.config.paths, settings.theme)
        self.keymap, bad_keys = keymap.checked(settings.keys, keymap.bindings_of(type(self)))
        return [*settings.warnings, *bad_themes, *bad_keys]

    @property
    def _is_at_prompt(self) -> bool:
        return self.screen_stack[0].focused in (None, *self.prompt.children)

    def compose(self) -> ComposeResult:
        yield Horizontal(self._chat, self._sidebar)
        yield from (self._question, self._find, self.prompt, self._status_line)

    def on_mount(self) -> None:
        session = self._session
        session.read_apart()
        session.listen(EventQueue(self.call_later, self._show_events).post)
        self._show_events([ConversationShown(session.conversation_id)])
        self.go_to_prompt()
        for work in (partial(startup.greet, session, self._skipped), session.inbox.attend, session.start):
            self.worker.submit(work)
        self.call_after_refresh(self.worker.spawn, "warm-up", self._warm_up, self._after_warm_up)
        self.every_second(session.now, self.tick)
        if self._pick or startup.needs_model(session):
            self._show(Show("resume" if self._pick else "model"))

    def _after_warm_up(self, _: object) -> None:
        self.worker.submit(self._session.measure_context)
        self.worker.submit(partial(startup.offer_import, self._session, self._commands))

    def on_unmount(self) -> None:
        """By now the terminal is restored, so waiting for the last writes holds up no screen."""
        self._prompt_controller.save_history()
        self.worker.close()

    def tick(self) -> None:
        """Once a second, on the second. The only thing that runs while nothing happens."""
        if self._session.now().second == 0:  # some of what is said of a task depends on the time
            self._reload_tasks()
        self._sidebar.redraw()
        self._status_line.redraw()
        self._flush_alerts()
        self._prompt_controller.save_history()

    async def take_input(self, event: events.Key | events.Paste) -> None:
        self._may_quit, self._cancelled_at = monotonic() - self._cancelled_at < _SECOND_PRESS_SECONDS, -inf
        self._status_line.flash("")
        await super().take_input(event)
        if self.return_code is None:  # the key that quits leaves a digest to the next launch
            self.worker.submit(self._session.inbox.attend)

    async def take_spare_key(self, event: events.Key) -> None:
        if self.screen.focused is self._question.text and (text := typed(event)):
            # The user is writing, not answering.
            self.go_to_prompt()
            return self.prompt.insert(text)
        await super().take_spare_key(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.screen.is_modal or action in ("quit", "cancel", "focus_next", "focus_previous")

    # What the session tells the screen.

    def _show_events(self, batch: list[Event]) -> None:
        """However often the tasks and the status changed, each is read once."""
        for event in batch:
            with self.showing_problems():
                match event:
                    case QuestionChanged(question):
                        self._ask(question)
                    case Alerted():
                        self._alerter.add(event)
                    case Trouble(text):
                        self.show_error(text)
                    case _:
                        self._feed.show(event)
        kinds = set(map(type, batch))
        if TasksChanged in kinds:
            self._reload_tasks()
        if kinds & {TasksChanged, StatusChanged, ConversationShown, QuestionChanged}:
            self._show_status()
        self._flush_alerts()

    def _reload_tasks(self) -> None:
        self._sidebar.reload()
        if isinstance(self.screen, AgendaScreen | TaskDetailsScreen):
            with self.showing_problems():
                self.screen.reload()

    def _show_status(self) -> None:
        is_asking = self._question.text.question is not None
        with self.showing_problems():
            self._status.show(is_at_prompt=self._is_at_prompt, is_in_tasks=self._is_in_tasks, is_asking=is_asking)

    def _flush_alerts(self) -> None:
        self._alerter.flush(chat_is_in_view=self._chat.display and not self.screen.is_modal)

    def _ask(self, question: QuestionView | None) -> None:
        if question is self._question.text.question:
            return
        if self.screen_stack[0].focused is self._question.text:  # the next key was meant for the earlier question
            self.go_to_prompt()
        self._question.show(question)
        if question:
            title = f"Allow {question.tool}?"
            self._alerter.add(Alerted("question", title, question.subject, not self.screen.is_modal))

    # What the widgets tell the screen.

    def on_prompt_editor_submitted(self, message: PromptEditor.Submitted) -> None:
        self._prompt_controller.submit(message.draft)
        self._transcript.follow()

    def on_question_text_answered(self, message: QuestionText.Answered) -> None:
        self._session.approvals.answer(message.question, message.choice)
        self.go_to_prompt()

    def on_sidebar_requested(self, message: Sidebar.Requested) -> None:
        with self.showing_problems():
            self._tasks.perform(message.action, message.task_id)

    def on_task_form_submitted(self, message: TaskForm.Submitted) -> None:
        self._tasks.save(message.form, message.draft)

    # The focus, and the layout that follows from it.

    def on_resize(self) -> None:
        self.call_later(self._lay_out)

    def on_descendant_focus(self) -> None:
        if focused := self.screen_stack[0].focused:
            self._is_in_tasks = focused is self._sidebar
            if focused is not self._find:
                self._find.close()
            self._lay_out()

    def _lay_out(self) -> None:
        is_wide = self.size.width >= _NARROW
        shows_tasks = (is_wide or self._is_in_tasks) and self._session.config.settings.cron_enabled
        self.set_class(is_wide, "-wide").set_class(not is_wide, "-narrow")
        self._sidebar.display, self._chat.display = shows_tasks, is_wide or not shows_tasks
        self._show_status()

    @on(Sidebar.Left)
    def go_to_prompt(self) -> None:
        self.prompt.focus_editor()
        self.on_descendant_focus()

    def go_to_tasks(self, task_id: str | None = None) -> None:
        if not self._session.config.settings.cron_enabled:
            raise BadInput(self._session.config.why_not_firing)
        self._is_in_tasks = True
        self._lay_out()
        self._sidebar.enter()
        if task_id:
            self._sidebar.select(task_id)

    def go_to_entry(self, entry_id: int | None) -> None:
        self.go_to_prompt()
        if entry_id:
            self._transcript.reveal(entry_id)

    # Commands and keys.

    def _show(self, request: Show) -> None:
        session = self._session
        match request.what:
            case "resume":
                picker = ConversationPicker(session, self.worker)
                self.open_dialog(picker, lambda chosen: self.worker.submit(partial(session.open, chosen)))
            case "model":
                from mimo_tui.tui.setup import SetupPanel

                self.open_dialog(SetupPanel(session, self.worker), self.prompt.insert)
            case "theme":
                self._choose_theme(request.argument)
            case "copy":
                self._copy(session.library.last_reply(session.conversation_id))
            case "find":
                self.action_find(request.argument)
            case "agenda":
                self._tasks.perform(TaskAction.AGENDA)
            case "help":
                self.action_help()
            case "quit":
                self.exit()

    def _choose_theme(self, text: str) -> None:
        """Put on the theme of that name or, with none, let the user try them."""
        if self.no_color:
            raise BadInput("NO_COLOR is set, so themes are off.")
        if not text.strip():
            return self.open_dialog(ThemePicker(self), self._choose_theme)
        self.theme = name = themes.named(self, text)
        save = partial(save_setting, self._session.config.paths, "theme", name)
        self.worker.submit(save, lambda _: self._status_line.flash(f"The theme is {name}."))

    def _copy(self, text: str) -> None:
        if not text:
            raise BadInput("There is no reply to copy yet.")
        self.copy_to_clipboard(printable(text))
        self.worker.spawn("clipboard", partial(copy_with_tools, printable(text)))
        self._status_line.flash(f"Copied {count(len(text), 'character')}.")

    def action_tasks(self) -> None:
        if self._is_in_tasks:
            self.go_to_prompt()
        else:
            self.go_to_tasks()

    def action_task(self, name: str) -> None:
        self._tasks.perform(TaskAction(name))

    def action_interrupt(self) -> None:
        self.clear_notifications()
        if not self._is_at_prompt:
            self.go_to_prompt()
        elif not (self._prompt_controller.clear_refused() or self._session.interrupt()):
            self.screen.clear_selection()
            self._transcript.follow()

    def action_answer(self) -> None:
        if self._question.text.question:
            self.screen.set_focus(self._question.text, scroll_visible=False)
        else:
            self._tasks.review_question()

    def action_palette(self) -> None:
        has_tasks = self._session.config.settings.cron_enabled
        self.open_dialog(palette(self._commands, first_keys(self), has_tasks=has_tasks), self._run_from_palette)

    async def _run_from_palette(self, value: str) -> None:
        """A command that can do without arguments is run; another is put before the draft, to be finished."""
        slash = self._commands.table().get(value.removeprefix("/"))
        if not value.startswith("/"):
            await self.run_action(value)
        elif slash and not (slash.schedules and slash.hint):
            self._prompt_controller.submit(Draft(value), is_typed=False)
            self._transcript.follow()
        else:
            self.go_to_prompt()
            self.prompt.text = f"{value} {self.prompt.text}"
            self.prompt.insert("")  # opens the menu, with the command's usage

    def action_help(self) -> None:
        self.open_dialog(help_page(self._commands, keymap.bindings_of(type(self)), self.keymap))

    def action_find(self, text: str = "") -> None:
        self._find.open(text)

    def action_folds(self) -> None:
        self._transcript.toggle_folds()

    def action_editor(self) -> None:
        self.go_to_prompt()
        command = editor_command()
        # `suspend` does not take the terminal back after an exception, so the problem is caught inside it.
        with self.suspend(), self.showing_problems():
            self.prompt.text = edit_text(command, self.prompt.text, self.quitting)

    def action_page(self, direction: int) -> None:
        self._transcript.page(direction)

    def action_scroll(self, lines: int) -> None:
        self._transcript.scroll_lines(lines)

    def action_top(self) -> None:
        self._transcript.to_top()

    def action_bottom(self) -> None:
        self._transcript.follow()

    def action_cancel(self) -> None:
        if selected := self.screen.get_selected_text():
            self.screen.clear_selection()
            return self._copy(selected)
        if self._may_quit:
            return self.exit()
        if isinstance(self.screen, Dialog):
            self.screen.action_close()
        elif self.prompt.text:
            self.prompt.text = ""
        self._cancelled_at = monotonic()
        self._status_line.flash(f"Press {self._keys['app.cancel']} again to quit.", "warning")
