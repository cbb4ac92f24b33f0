"""Spreading fires that would all fall on a round time, by an amount that is fixed for each task."""

from datetime import datetime, timedelta
from zlib import crc32

from mimo_tui.scheduler.when.schedule import Schedule, to_millisecond
from mimo_tui.scheduler.when.zones import zone

_MOST_LATE = timedelta(minutes=30)
_STEP_EARLY = timedelta(seconds=15)
_ONE_SHOT_EARLY = timedelta(seconds=90)


def jittered(schedule: Schedule, slot: datetime, task_id: str, created_at: datetime) -> datetime:
    """When the task fires for `slot`, one of its schedule's times. Later slots always fire later."""
    share = crc32(task_id.encode()) / 2**32
    wall = slot.astimezone(zone(schedule.zone or "UTC"))
    if schedule.kind == "once":
        is_round = wall.minute % 30 == 0 and not wall.second and not wall.microsecond
        return _early(slot, share * _ONE_SHOT_EARLY, created_at) if is_round else slot
    minute, *others = schedule.text.split()
    if minute.startswith("*/") and others == ["*"] * 4 and wall.minute % 5 == 0:
        return _early(slot, share * _STEP_EARLY, created_at)
    # The period is the gap that follows this slot, so an uneven schedule cannot overtake itself.
    period = (schedule.after(slot) or slot) - slot
    return to_millisecond(slot + share * min(period / 2, _MOST_LATE))


def _early(slot: datetime, lead: timedelta, created_at: datetime) -> datetime:
    return min(slot, max(to_millisecond(slot - lead), created_at))
