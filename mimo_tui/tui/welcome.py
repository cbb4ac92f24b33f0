"""What an empty conversation says."""

from mimo_tui.widgets.transcript.welcome import Welcome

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


def welcome(help_key: str, has_model: bool, has_tasks: bool) -> Welcome:
    examples = _WITH_A_MODEL if has_model else _WITH_NO_MODEL
    return Welcome(
        examples if has_tasks else _WITH_NO_SCHEDULER,
        "Three things to try" if has_model else "No model is connected yet",
        f"/ lists the commands, and {help_key} the keys.",
    )
