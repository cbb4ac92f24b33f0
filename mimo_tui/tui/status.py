"""What the header, the status line and an empty conversation say."""

from collections.abc import Mapping
from dataclasses import replace

from mimo_tui.session.session import Session
from mimo_tui.views.session import Status
from mimo_tui.widgets.bars import Header, StatusLine
from mimo_tui.widgets.tasks.sidebar import Sidebar
from mimo_tui.widgets.transcript.view import Transcript

_REMIND = ("/remind in 10m stretch", "A reminder. It calls no model.")
_WITH_A_MODEL = (
    ("check the deploy every five minutes", "Say what to do and when; the sidebar counts down."),
    ('/watch "gh pr checks" tell me what failed', "Costs nothing until the command's output changes."),
    _REMIND,
)
_WITH_NO_MODEL = (
    ("/model", "Connect a model. Or set MIMO_API_KEY and start again."),
    _REMIND,
    ("/loop 1m !date", "Run a command now, and then every minute."),
)
_WITH_NO_SCHEDULER = (
    ("explain @README.md", "@ attaches a file."),
    ("!git status", "! runs a command, and the model sees its output."),
    ("/model", "Connect a provider, or change the model."),
)


class StatusController:
    def __init__(self, session: Session, keys: Mapping[str, str], sidebar: Sidebar, transcript: Transcript) -> None:
        self.header = Header()
        self.status_line = StatusLine(session.now, session.zone)
        self._session = session
        self._keys = keys
        self._sidebar = sidebar
        self._transcript = transcript
        self._status: Status | None = None

    def show(self, *, is_at_prompt: bool, is_in_tasks: bool, is_asking: bool) -> None:
        before, status = self._status, self._session.status()
        self._status = status
        if before is None or bool(before.model) != bool(status.model):
            self._teach(bool(status.model))
        tasks = self._sidebar.summary
        if before and before.activity != status.activity:  # tasks may be waiting for this turn
            self._sidebar.reload()
        keys = self._keys
        if is_at_prompt and not is_in_tasks:
            offers = {
                (keys["app.interrupt"], "interrupt"): bool(status.activity),
                (keys["app.answer"], "answer"): bool(tasks.questions),
                (keys["app.tasks"], "tasks"): self._session.config.settings.cron_enabled,
            }
            hints = [hint for hint, applies in offers.items() if applies]
            hints += [(keys["app.help"], "help"), ("/", "commands")]
        else:
            hints = [(keys["app.tasks" if is_in_tasks else "app.interrupt"], "back"), (keys["app.help"], "help")]
        self.header.show(status)
        self.status_line.show(
            replace(status, activity="waiting for you") if is_asking else status,
            None if self._sidebar.display else tasks,
            [*hints, (keys["app.palette"], "palette")],
        )

    def _teach(self, has_model: bool) -> None:
        examples = _WITH_A_MODEL if has_model else _WITH_NO_MODEL
        self._transcript.set_empty(
            examples if self._session.config.settings.cron_enabled else _WITH_NO_SCHEDULER,
            "Three things to try" if has_model else "No model is connected yet",
            f"/ lists the commands, and {self._keys['app.help']} the keys.",
        )
