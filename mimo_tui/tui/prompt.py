"""What becomes of a line typed at the prompt, and of the draft."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from mimo_tui.base.errors import BadInput, Problem
from mimo_tui.base.text import count, printable
from mimo_tui.commands import slash
from mimo_tui.tui import guide, themes
from mimo_tui.views.session import Completion
from mimo_tui.widgets.keys import key_names

if TYPE_CHECKING:
    from mimo_tui.tui.app import MimoApp


class Typing:
    def __init__(self, app: "MimoApp") -> None:
        self._app = app
        self._session = app.session
        self._unsaved: list[str] = []
        self._refused: str | None = None

    def complete(self, draft: str) -> Sequence[Completion]:
        from mimo_tui.commands.completion import complete

        return complete(self._app.commands, draft)

    def history(self) -> Sequence[str]:
        return self._session.library.typed(slash.HISTORY)

    def submit(self, line: str) -> bool:
        """False if the line was refused, and so stays in the prompt."""
        self._app.transcript.follow()
        try:
            answer = self._app.commands.submit(line)
            if isinstance(answer, slash.Show):
                self.show(answer)
            elif answer:
                self._session.tell(answer)
        except Problem as problem:
            self._session.tell(str(problem), "error")
            self._refused, key = line, key_names(self._app)["app.interrupt"]
            self._app.status_line.flash(f"Not sent. Correct the line, or press {key} to clear it.", "warning")
            return False
        self._unsaved.append(line)
        return True

    def clear_refused(self) -> bool:
        """Clear the draft if it is a line that was just refused. The history keeps it."""
        line, self._refused = self._refused, None
        if line is None or line != self._app.prompt.text:
            return False
        self._app.prompt.text = ""
        if len(line) <= slash.LONGEST_MESSAGE:
            self._unsaved.append(line)
            self.save_history()
        return True

    def save_history(self) -> None:
        """Kept apart from `submit`, so that a turn never waits for it."""
        lines, self._unsaved = self._unsaved, []
        with suppress(Problem):  # a store that cannot be written is reported by what matters more
            for line in lines:
                self._session.library.remember_typed(line, slash.HISTORY)

    def show(self, request: slash.Show) -> None:
        app = self._app
        match request.what:
            case "resume":
                from mimo_tui.tui.conversations import ConversationPicker

                app.open_dialog(ConversationPicker(self._session), self._session.open)
            case "model":
                from mimo_tui.tui.setup import SetupPanel

                app.open_dialog(SetupPanel(self._session), app.prompt.insert)
            case "theme":
                themes.choose(app, request.argument)
            case "copy":
                self.copy(self._session.library.last_reply(self._session.conversation_id))
            case "find":
                app.action_find(request.argument)
            case "agenda":
                app.tasks.request("agenda")
            case "help":
                guide.show_help(app)
            case "quit":
                app.exit()

    def copy(self, text: str) -> None:
        from mimo_tui.tui.outside import copy_with_tools

        if not text:
            raise BadInput("There is no reply to copy yet.")
        self._app.copy_to_clipboard(printable(text))
        copy_with_tools(printable(text))
        self._app.status_line.flash(f"Copied {count(len(text), 'character')}.")

    def edit_outside(self) -> None:
        from mimo_tui.tui.outside import edit_text, editor_command

        app, command, failure = self._app, editor_command(), None
        with app.suspend():  # which does not take the terminal back after an exception
            try:
                text = edit_text(command, app.prompt.text, app.quitting)
            except Problem as problem:
                failure = problem
        if failure:
            raise failure
        app.prompt.text = text
