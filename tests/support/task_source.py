"""Tasks held in memory, for the widgets that show them."""

from datetime import UTC, datetime, timedelta

from mimo_tui.base.errors import BadInput
from mimo_tui.views.session import QuestionView
from mimo_tui.views.tasks import Marks, RunView, Summary, TaskDetails, TaskView

NOW = datetime(2027, 1, 4, 6, 32, 18, tzinfo=UTC)
ZONE = "Asia/Shanghai"


def task(name, left=300, period=600, *, kind="prompt", schedule="every 10m", state="active", **fields):
    """A task whose id is its name, due in `left` seconds."""
    if left is not None:
        due = NOW + timedelta(seconds=left)
        fields |= {"next_run": due, "since": due - timedelta(seconds=period)}
    return TaskView(name, name, kind, schedule, state, **fields)


def typical_tasks():
    question = QuestionView("shell", "git push origin main", "", ("shell(git push *)",))
    history = ("quiet", "quiet", "ok", "quiet", "failed", "ok", "quiet", "quiet")
    return [
        task("Nightly release", None, status="needs approval", tone="attention", question=question),
        task("PR 412 checks", 11, 30, kind="watch", schedule="watch 30s", note="118 polls, 1 run", outcomes=("ok",)),
        task("Deploy health", 102, 300, schedule="every 5m", outcomes=history, unread=True),
        task("检查训练日志", 1500, 3600, kind="loop", schedule="self-paced", status="running", tone="busy"),
        task("Backup", 8000, 21600, kind="command", schedule="every 6h", outcomes=("ok", "skipped", "ok")),
        task("Weekly report", 239262, 604800, kind="reminder", schedule="Thursdays at 09:00"),
        task("Triage new issues", None, state="paused", status="paused", tone="muted", note="5 runs failed"),
    ]


class FakeTasks:
    def __init__(self, tasks, run_count=0):
        self.tasks = list(tasks)
        self.run_count = run_count
        self.time = NOW
        self.warning = ""
        self.output = "Checked the deploy.\nAll 12 pods are ready."
        self.reads = []
        """The name of each read, with the number of records it gave."""

    def now(self):
        return self.time

    def summary(self):
        self.reads.append(("summary", 1))
        return Summary(len(self.tasks), None, 0, 1_410_000, 5_000_000, self.warning)

    def ids(self, matching=""):
        self.reads.append(("ids", 1))
        return [view.id for view in self.tasks if matching.lower() in view.name.lower()]

    def rows(self, ids):
        self.reads.append(("rows", len(ids)))
        return [view for view in self.tasks if view.id in ids]

    def details(self, task_id):
        if not (views := self.rows([task_id])):
            raise BadInput(f"There is no task {task_id}.")
        facts = (
            ("Id", "3fa9c210"),
            ("When", views[0].schedule),
            ("Next", "Mon 4 Jan 14:34 CST"),
            ("Folder", "~/shop"),
            ("Model", "mimo-v2.6-flash"),
            ("Ends", "in 6d 2h"),
            ("Allowed", "shell(kubectl get *)"),
        )
        return TaskDetails(views[0], "Check that the deploy is healthy, and say why if not.", facts, self.run_count)

    def runs(self, task_id, offset, limit):
        self.reads.append(("runs", limit))
        return [self._run(self.run_count - back) for back in range(offset, min(offset + limit, self.run_count))]

    def _run(self, number):
        due = NOW - timedelta(minutes=5 * (self.run_count - number + 1))
        status = "failed" if number % 11 == 0 else "ok" if number % 3 == 0 else "quiet"
        reason = f"exit {number}" if status == "failed" else ""
        end = due + timedelta(seconds=2 + number * 7 % 13)
        return RunView(number, due, due, end, status, reason, self.output, 900 + number * 370 % 2900, "chat")

    def marks(self, task_id, start, end, cells):
        self.reads.append(("marks", 1))
        view = next(view for view in self.tasks if view.id == task_id)
        if view.next_run is None:
            return Marks((), ())
        step = max(view.next_run - view.since, (end - start) / cells)
        past = [(view.next_run - step * back, status) for back, status in enumerate(view.outcomes[::-1], 1)]
        future = [view.next_run + step * ahead for ahead in range(cells)]
        return Marks(tuple(run for run in past if run[0] >= start), tuple(time for time in future if time < end))
