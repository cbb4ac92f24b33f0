import math
from datetime import datetime

from mimo_tui.scheduler.when.zones import show_time

FAR_SECONDS = 12 * 3600
"""From here on, a time of day says more than a count of seconds."""


def countdown(next_run: datetime, now: datetime, zone: str) -> str:
    """`03:42`, `2:03:42`, `due`, or `Mon 09:00` when far. Rounded up, so that it ends as the task fires."""
    seconds = math.ceil((next_run - now).total_seconds())
    if seconds <= 0:
        return "due"
    if seconds >= FAR_SECONDS:
        shown = show_time(next_run, now, zone)
        # A bare 21:30 would read as minutes and seconds.
        return f"at {shown}" if " " not in shown else shown
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes:02}:{seconds % 60:02}"
