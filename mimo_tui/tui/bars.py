"""What the header, the status line and an empty conversation say."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from mimo_tui.views.session import Status
from mimo_tui.widgets.bars import Header, StatusLine
from mimo_tui.widgets.keys import key_names

if TYPE_CHECKING:
    from mimo_tui.tui.app import MimoApp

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


class Bars:
    def __init__(self, app: "MimoApp") -> None:
        self._app = app
        self._config = app.session.config
        self._status: Status | None = None
        self.header = Header()
        self.status_line = StatusLine(app.session.now, app.session.zone)

    @cached_property
    def _keys(self) -> dict[str, str]:
        return key_names(self._app)

    def show(self, place: str, *, is_asking: bool) -> None:
        """`place` is where the focus is: `prompt`, `tasks` or `elsewhere`."""
        app, keys, before = self._app, self._keys, self._status
        self._status = status = app.session.status()
        if before is None or bool(before.model) != bool(status.model):
            self._teach(bool(status.model))
        sidebar = app.tasks.sidebar
        tasks = sidebar.summary if sidebar.display else app.tasks.summary
        if before and before.activity != status.activity:  # tasks may be waiting for this turn
            sidebar.reload()
        if place == "prompt":
            hints = [(keys["app.interrupt"], "interrupt")] * bool(status.activity)
            hints += [(keys["app.answer"], "answer")] * bool(tasks.questions)
            hints += [(keys["app.tasks"], "tasks")] * self._config.settings.cron_enabled
            hints += [(keys["app.help"], "help"), ("/", "commands")]
        else:
            hints = [(keys["app.tasks" if place == "tasks" else "app.interrupt"], "back"), (keys["app.help"], "help")]
        self.header.show(status)
        self.status_line.show(
            replace(status, activity="waiting for you") if is_asking else status,
            None if sidebar.display else tasks,
            [*hints, (keys["app.palette"], "palette")],
        )

    def _teach(self, has_model: bool) -> None:
        examples = _WITH_A_MODEL if has_model else _WITH_NO_MODEL
        self._app.transcript.set_empty(
            examples if self._config.settings.cron_enabled else _WITH_NO_SCHEDULER,
            "Three things to try" if has_model else "No model is connected yet",
            f"/ lists the commands, and {self._keys['app.help']} the keys.",
        )
