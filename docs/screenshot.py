"""Writes docs/screenshot.svg from the real app: a real host and store, a scripted model, and a clock moved by hand.

Run it from the repository's root, with the test dependencies installed: python -m docs.screenshot
"""

import asyncio
import io
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from xml.sax.saxutils import escape

from rich.cells import cell_len

from tests.support.model_server import ModelServer, call, calls, say
from tests.support.rig import HandClock, Rig, at, set_zone
from tests.support.ui import Ui, opened

SIZE = (130, 32)
CELL, ROW, MARGIN = 8.4, 18, 14
FONTS = "ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono','Liberation Mono',monospace"
RULES = {"─": 1, "━": 3}
REPORT = """\
CI failed on a **rounding error** in the cart total.

- Fixed `total()` in `src/cart.py`; 48 tests pass.
- Still watching, which costs *no tokens* until the checks change."""


@contextmanager
def shop() -> Iterator[tuple[Rig, ModelServer]]:
    """A window on a small project, with stand-ins for its tools, in a home folder of its own."""
    with tempfile.TemporaryDirectory() as name, ModelServer() as server:
        home = Path(name).resolve()
        files = {
            "bin/gh": "#!/bin/sh\ncat ~/checks",
            "bin/pytest": "#!/bin/sh\ngrep -q round src/cart.py && echo 48 passed",
            "bin/backup": "#!/bin/sh\ntest ! -e ~/full",
            "checks": "test (3.12)  pending\n",
            "shop/src/cart.py": "def total(items):\n    return sum(item.price for item in items)\n",
            "state/config.toml": 'allow = ["shell", "edit", "cron"]\ndesktop_notifications = false\n',
        }
        for path, text in files.items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text(text)
            (home / path).chmod(0o700)
        for variable in [variable for variable in os.environ if variable.startswith(("MIMO", "NO_COLOR"))]:
            del os.environ[variable]
        os.environ.update(HOME=str(home), MIMO_TUI_HOME=str(home / "state"), PATH=f"{home}/bin:{os.environ['PATH']}")
        os.environ.update(MIMO_TUI_BASE_URL=server.url, MIMO_TUI_MODEL="mimo-v2.6-flash", NO_PROXY="127.0.0.1")
        os.chdir(home / "shop")
        set_zone("UTC")
        with closing(Rig(HandClock(at("13:20")))) as rig:
            yield rig, server


def work_an_afternoon(rig: Rig, server: ModelServer) -> None:
    home = Path.home()
    server.respond = lambda body: say("[quiet] All healthy.", tokens=2300)
    rig.cron("schedule 'every 10m' '!backup' --name 'Back up the database'")
    rig.cron("schedule 'every friday at 16:00' 'Send the weekly report' --remind")
    rig.cron("schedule 'weekdays at 8:30' 'Sum up the night in five lines' --name 'Morning brief'")
    rig.walk_to("13:45")
    (home / "full").touch()
    rig.walk_to("13:51")
    (home / "full").unlink()
    rig.walk_to("13:56")
    rig.session.inbox.attend()
    rig.session.open()
    watch = {"when": "every 30s", "on_change": "gh pr checks 412", "name": "PR 412 checks", "prompt": "Fix what broke."}
    health = {"when": "every 5m", "name": "Deploy health", "prompt": "Is the deploy healthy?"}
    server.script(
        calls(call("cron", action="schedule", **watch), call("cron", action="schedule", **health), tokens=2100),
        say("Both are scheduled. I'll speak up only when something needs you.", tokens=2400),
    )
    rig.type("keep an eye on PR 412 and fix CI if it breaks; check the deploy every 5 min")
    rig.walk_to("14:15")
    rig.session.inbox.attend()  # the user is about, so there will be no digest
    rig.walk_to("14:31:10")
    (home / "checks").write_text("test (3.12)  failed\n")
    total = "sum(item.price for item in items)"
    server.script(
        calls(call("shell", command="pytest -x tests/test_cart.py"), tokens=3100),
        calls(call("edit", path="src/cart.py", old=total, new=f"round({total}, 2)"), tokens=3300),
        calls(call("shell", command="pytest"), tokens=3500),
        say(REPORT, tokens=3800),
    )
    rig.walk_to("14:32")
    rig.clock.now += timedelta(seconds=12)


def as_svg(app) -> str:
    """Each character is put in its own cell, so the picture lines up in any font and loads nothing from elsewhere."""
    strips, ground = app.screen._compositor.render_strips(), app.screen.styles.background.hex
    boxes, texts = io.StringIO(), io.StringIO()
    for row, strip in enumerate(strips):
        column, top = 0, MARGIN + row * ROW
        for text, style, _ in strip.apply_style(app.screen.rich_style).simplify():
            ink, paper = style.color.get_truecolor().hex, style.bgcolor.get_truecolor().hex
            ink, paper = (paper, ink) if style.reverse else (ink, paper)
            if paper != ground.lower():
                boxes.write(_box(column, top, cell_len(text), ROW, paper))
            for run in re.finditer(r"─+|━+|│|[^ ─━│]+", text):
                start = column + cell_len(text[: run.start()])
                if thickness := RULES.get(run[0][0]):
                    boxes.write(_box(start, top + (ROW - thickness) / 2, len(run[0]), thickness, ink))
                elif run[0] == "│":
                    boxes.write(_box(start + 0.45, top, 1 / CELL, ROW, ink))
                else:
                    texts.write(_word(run[0], start, top, ink, style))
            column += cell_len(text)
    width, height = app.size.width * CELL + 2 * MARGIN, len(strips) * ROW + 2 * MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height}" width="{width:g}" role="img">\n'
        "<title>mimo-tui: a conversation, beside a sidebar of tasks that count down</title>\n"
        f'<rect width="100%" height="100%" rx="10" fill="{ground}"/>\n'
        f'<g shape-rendering="crispEdges">\n{boxes.getvalue()}</g>\n'
        f'<g font-family="{FONTS}" font-size="14">\n{texts.getvalue()}</g>\n</svg>\n'
    )


def _box(column: float, top: float, cells: float, height: float, fill: str) -> str:
    return (
        f'<rect x="{MARGIN + column * CELL:g}" y="{top:g}" width="{cells * CELL:g}" height="{height}" fill="{fill}"/>\n'
    )


def _word(word: str, column: int, top: int, ink: str, style) -> str:
    places = " ".join(f"{MARGIN + (column + cell_len(word[:index])) * CELL:g}" for index in range(len(word)))
    face = ' font-weight="bold"' * bool(style.bold) + ' font-style="italic"' * bool(style.italic)
    return f'<text x="{places}" y="{top + 14}" fill="{ink}"{face}>{escape(word)}</text>\n'


async def fold_confirmations(ui: Ui) -> None:
    await ui.press("ctrl+home")
    while rows := [row for row, line in enumerate(ui.text.splitlines()) if "│ Scheduled" in line]:
        await ui.pilot.click(offset=(6, rows[0]))
    await ui.press("ctrl+end")


async def main() -> None:
    target = Path(__file__).resolve().with_suffix(".svg")
    with shop() as (rig, server):
        work_an_afternoon(rig, server)
        async with opened(rig, SIZE) as ui:
            await ui.sees("48 tests pass")
            await fold_confirmations(ui)
            target.write_text(as_svg(ui.app), encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
