"""Every option of the cron verbs."""

from typing import NamedTuple


class Option(NamedTuple):
    key: str
    value: str
    """What it takes, for help; empty for a flag."""
    help: str
    spelling: str = ""

    @property
    def flag(self) -> str:
        return self.spelling or f"--{self.key.replace('_', '-')}"


TASK_OPTIONS = (
    Option("name", "N", "a name; by default the start of the text"),
    Option("timezone", "ZONE", "the zone of WHEN: a name, or local", "--tz"),
    Option("remind", "", "the text is a reminder, shown as it is"),
    Option("one_shot", "", "end after one run"),
    Option("max_runs", "N", "end after N runs"),
    Option("durable", "", "fire in any window or `serve`; --no-durable: only while its conversation is open"),
    Option("permanent", "", "never expire"),
    Option("expires", "30d", "expire after this long"),
    Option("into", "new|own|ID", "the conversation that fires go to"),
    Option("busy", "wait|steer|skip", "what to do if that conversation is mid-turn"),
    Option("max_late", "2m", "skip a run that cannot start within this"),
    Option("active_hours", "09:00-18:00", "fire only within these hours"),
    Option("after", "ID", "start only once that task's run has succeeded"),
    Option("on_change", "CMD", "fire only when the command's output or exit status changes"),
    Option("if", "CMD", "fire only when the command succeeds"),
    Option("until", "CMD", "end once the command succeeds"),
    Option("allow", "RULE", "a permission for this task; may be repeated"),
    Option("budget", "TOKENS", "the most it may use in a day"),
    Option("timeout", "15m", "the longest a run or a gate may take"),
    Option("dir", "D", "the folder it runs in"),
    Option("model", "M", "the model it uses"),
    Option("jitter", "", "spread its times a little"),
    Option("now", "", "also run once at once"),
)
_OTHERS = (
    Option("when", "WHEN", "a new schedule"),
    Option("prompt", "TEXT", "a new text"),
    Option("reason", "R", "why this delay; shown in the sidebar"),
    Option("kind", "cron|loop", "only self-paced loops, or only the rest"),
    Option("durable_only", "", "only durable tasks"),
    Option("all", "", "every task"),
    Option("from", "ISO", "take this as now"),
    Option("count", "N", "how many times to give; 3 by default"),
    Option("limit", "100", "how many runs to give"),
    Option("always", "", "allow it for every task and conversation"),
    Option("json", "", "answer in JSON"),
)
OPTIONS = {option.key: option for option in (*TASK_OPTIONS, *_OTHERS)}
TASK_KEYS = tuple(option.key for option in TASK_OPTIONS)
REPEATED = ("allow",)
