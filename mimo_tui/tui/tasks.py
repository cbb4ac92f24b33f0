"""What the sidebar's keys do, and the dialogs that they open."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from textual.screen import Screen

from mimo_tui.base.errors import BadInput
from mimo_tui.commands.sidebar import TaskEditor, answer, press
from mimo_tui.commands.slash import Commands
from mimo_tui.session.session import Session
from mimo_tui.tui.worker import Worker
from mimo_tui.views.session import Choice, QuestionView
from mimo_tui.views.tasks import RunView, TaskAction, TaskDraft, TaskView
from mimo_tui.widgets.bars import StatusLine
from mimo_tui.widgets.input import Result
from mimo_tui.widgets.keys import key_names
from mimo_tui.widgets.question import TaskQuestion
from mimo_tui.widgets.tasks.agenda import AgendaScreen
from mimo_tui.widgets.tasks.details import TaskDetailsScreen
from mimo_tui.widgets.tasks.form import TaskForm
from mimo_tui.widgets.tasks.sidebar import Sidebar


class Navigator(Protocol):
    def open_dialog(self, dialog: Screen[Result | None], then: Callable[[Result], object] | None = None) -> None: ...

    def go_to_tasks(self, task_id: str | None = None) -> None: ...

    def go_to_entry(self, entry_id: int | None) -> None: ...


class TaskController:
    def __init__(
        self,
        session: Session,
        commands: Commands,
        worker: Worker,
        sidebar: Sidebar,
        status_line: StatusLine,
        navigator: Navigator,
    ) -> None:
        self._session = session
        self._board = session.board
        self._commands = commands
        self._worker = worker
        self._sidebar = sidebar
        self._status_line = status_line
        self._navigator = navigator
        self._editor: TaskEditor | None = None

    def perform(self, action: TaskAction, task_id: str | None = None) -> None:
        if action is TaskAction.AGENDA:
            self._navigator.open_dialog(AgendaScreen(self._board, self._session.zone), self._navigator.go_to_tasks)
        elif action in (TaskAction.NEW, TaskAction.EDIT):
            self._editor = editor = TaskEditor(self._commands.caller(), task_id)
            title = "Edit the task" if task_id else "New task"
            self._navigator.open_dialog(TaskForm(editor.draft, title=title, preview=editor.preview))
        elif action is TaskAction.OPEN and task_id:
            self._open(self._board.details(task_id).view)
        else:
            undo = f" {key_names(self._sidebar)['tasks.undo']} undoes it." if action is TaskAction.CANCEL else ""
            self._worker.submit(lambda: press(self._commands.caller(), action, task_id) + undo, self._status_line.flash)

    def save(self, form: TaskForm, draft: TaskDraft) -> None:
        def saved(_: None) -> None:
            form.finish(None)
            self._status_line.flash("Saved.")

        assert self._editor
        self._worker.submit(partial(self._editor.save, draft), saved, form.show_problem, holds_keys=True)

    def review_question(self) -> None:
        """Open the first question that a task waits on."""
        if not (asking := [task for task in self._board.rows(self._board.ids()[:1]) if task.question]):
            raise BadInput("Nothing is waiting for an answer.")
        self._open(asking[0])

    def _open(self, task: TaskView) -> None:
        if task.question:
            dialog = TaskQuestion(task.name, task.question)
            self._navigator.open_dialog(dialog, partial(self._answer, task.id, task.question))
        else:
            details = TaskDetailsScreen(self._board, task.id, self._session.zone)
            self._navigator.open_dialog(details, partial(self._go_to_run, task))
            self._worker.submit(partial(self._board.mark_read, task.id))

    def _answer(self, task_id: str, question: QuestionView, choice: Choice) -> None:
        self._worker.submit(lambda: answer(self._commands.caller(), task_id, question, choice), self._status_line.flash)

    def _go_to_run(self, task: TaskView, run: RunView) -> None:
        open_run = partial(self._session.open_run, run, task.name)
        self._worker.submit(open_run, self._navigator.go_to_entry, holds_keys=True)
