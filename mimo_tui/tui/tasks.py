"""What the sidebar's keys do, and the dialogs that they open."""

from functools import partial
from typing import TYPE_CHECKING

from mimo_tui.base.errors import BadInput
from mimo_tui.views.session import Choice
from mimo_tui.views.tasks import RunView, Summary, TaskView
from mimo_tui.widgets.keys import key_names
from mimo_tui.widgets.tasks.sidebar import Sidebar

if TYPE_CHECKING:
    from mimo_tui.tui.app import MimoApp


class TaskDesk:
    def __init__(self, app: "MimoApp") -> None:
        self._app = app
        self._session = app.session
        self._zone = app.session.zone
        self._board = app.session.board
        self._summary: Summary | None = None
        self.sidebar = Sidebar(self._board, self._zone, self.request)

    @property
    def summary(self) -> Summary:
        self._summary = self._summary or self._board.summary()
        return self._summary

    def reload(self) -> None:
        """Have everything that shows tasks read them again."""
        self._summary = None
        self.sidebar.reload()
        if reload := getattr(self._app.screen, "reload", None):
            reload()

    def check_enabled(self) -> None:
        if not self._session.config.settings.cron_enabled:
            raise BadInput(self._session.config.why_not_firing)

    def request(self, action: str, task_id: str | None = None) -> None:
        with self._app.guard():
            self.check_enabled()
            if action == "leave":
                self._app.go_to_prompt()
            elif action == "agenda":
                self._show_agenda()
            elif action in ("new", "edit"):
                self._show_form(task_id)
            elif action == "open" and task_id:
                self._open(self._board.details(task_id).view)
            else:
                self._press(action, task_id)

    def review_question(self) -> None:
        """Open the first question that a task waits on."""
        if not (asking := [task for task in self._board.rows(self._board.ids()[:1]) if task.question]):
            raise BadInput("Nothing is waiting for an answer.")
        self._open(asking[0])

    def _press(self, action: str, task_id: str | None) -> None:
        from mimo_tui.commands.sidebar import press

        said = press(self._app.commands.caller(), action, task_id)
        undo = f" {key_names(self.sidebar)['tasks.undo']} undoes it." if action == "cancel" else ""
        self.reload()
        self._app.status_line.flash(said + undo)

    def _open(self, task: TaskView) -> None:
        from mimo_tui.widgets.question import TaskQuestion
        from mimo_tui.widgets.tasks.details import TaskDetailsScreen

        if task.question:
            self._app.open_dialog(TaskQuestion(task.name, task.question), partial(self._answer, task))
        else:
            self._app.open_dialog(TaskDetailsScreen(self._board, task.id, self._zone), partial(self._go_to_run, task))
            self._board.mark_read(task.id)

    def _answer(self, task: TaskView, choice: Choice) -> None:
        from mimo_tui.commands.sidebar import answer

        assert task.question
        self._app.status_line.flash(answer(self._app.commands.caller(), task.id, task.question, choice))

    def _go_to_run(self, task: TaskView, run: RunView) -> None:

        entry_id = self._session.open_run(run, task.name)
        self._app.go_to_prompt()
        self._app.feed.drain()
        if entry_id:
            self._app.transcript.reveal(entry_id)

    def _show_form(self, task_id: str | None) -> None:
        from mimo_tui.commands.sidebar import TaskEditor
        from mimo_tui.widgets.tasks.form import TaskForm

        editor = TaskEditor(self._app.commands.caller(), task_id)
        title = "Edit the task" if task_id else "New task"
        form = TaskForm(editor.draft, title=title, preview=editor.preview, save=editor.save)
        self._app.open_dialog(form, lambda _: self._app.status_line.flash("Saved."))

    def _show_agenda(self) -> None:
        from mimo_tui.widgets.tasks.agenda import AgendaScreen

        self._app.open_dialog(AgendaScreen(self._board, self._zone), self._select)

    def _select(self, task_id: str) -> None:
        self._app.go_to_tasks()
        self.sidebar.select(task_id)
