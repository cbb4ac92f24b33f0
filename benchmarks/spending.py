"""What one day of checking costs: every five minutes, changing three times, in a chat of 20,000 tokens."""

import os
import tempfile
from contextlib import chdir, closing
from datetime import timedelta
from pathlib import Path

from tests.support.model_server import ModelServer, call
from tests.support.rig import START, HandClock, Rig

CHAT_TOKENS = 20_000
CHANGES_AT_HOURS = (4.04, 11.04, 19.04)
WAYS = {
    "plain /loop": "/loop 5m check the build status and tell me about it",
    "quiet /loop": "/loop 5m check the build status, and stay quiet unless it changed",
    "/watch": '/watch 5m "cat status" tell me what changed in the build status',
}


class Checker:
    """Answers as a sensible model would: it runs the check unless it was handed the result, and then reports."""

    def __init__(self, status):
        self.last_seen = status

    def __call__(self, body):
        last = body["messages"][-1]
        if last["role"] == "user":
            return call("shell", command="cat status") if "] check" in last["content"] else "Noted."
        seen, self.last_seen = self.last_seen, last["content"]
        is_quiet = "stay quiet" in body["messages"][-3]["content"] and seen == self.last_seen
        return "[quiet] No change." if is_quiet else f"The status is {last['content'].strip()}"


def one_day(line, folder):
    """Requests and bytes sent. The budget is lifted, since by default it would stop both loops before noon."""
    os.environ["MIMO_TUI_HOME"] = str(folder / "home")
    (folder / "home").mkdir()
    (folder / "home/config.toml").write_text('daily_tokens = "1000M"\ndesktop_notifications = false')
    (folder / "status").write_text("build 0\n")
    with ModelServer() as server, chdir(folder):
        os.environ.update(MIMO_TUI_BASE_URL=server.url, MIMO_TUI_MODEL="scripted")
        server.respond = Checker("build 0\n")
        with closing(Rig(HandClock(), allow=["shell(cat status)"])) as rig:
            rig.type("the " * CHAT_TOKENS)
            rig.type(line)
            for number, hours in enumerate(CHANGES_AT_HOURS, 1):
                rig.walk_to(START + timedelta(hours=hours))
                (folder / "status").write_text(f"build {number}\n")
            rig.walk_to(START + timedelta(hours=23, minutes=59))
        assert not server.rejected
        return len(server.sizes) - 1, sum(server.sizes[1:])


def main():
    print(f"{'One day':<14}{'requests':>10}{'MB sent':>10}{'times the watch':>18}")
    results = {}
    for name, line in WAYS.items():
        with tempfile.TemporaryDirectory() as folder:
            results[name] = one_day(line, Path(folder))
    for name, (requests, size) in results.items():
        print(f"{name:<14}{requests:>10}{size / 1e6:>10.2f}{size / results['/watch'][1]:>18.0f}")


if __name__ == "__main__":
    main()
