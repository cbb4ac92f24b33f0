"""The screen uses a library's private names only in a `compat` folder, and each of them still exists."""

import ast
import importlib
import inspect
from pathlib import Path

import pytest
from textual import _compositor, _xterm_parser
from textual.app import App
from textual.drivers import linux_driver
from textual.screen import Screen
from textual.widget import Widget

import mimo_tui

ROOT = Path(mimo_tui.__file__).parent
SOURCES = [path for package in ("tui", "widgets", "themes") for path in sorted((ROOT / package).rglob("*.py"))]
PRIVATE = {
    "app": {"_batch_count", "_display", "_driver", "_exception", "_fatal_error", "_handle_exception", "_notifications"},
    "screen": {"_compositor", "_dirty_widgets", "_layout_required", "_on_timer_update"},
    "widget": {"_bindings", "_exchange_repaint_regions", "_repaint_required", "_scroll_required"},
    "driver": {"_app", "_file", "_run_input_thread"},
    "modules": {"_compositor", "_xterm_parser"},
}
NAMED_TUPLE_METHODS = {"_replace", "_asdict", "_fields", "_make"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in NAMED_TUPLE_METHODS


def library_names(thing):
    """The private attributes of a class, or of an instance."""
    return {name for name in dir(thing) if is_private(name)}


@pytest.fixture
async def textual():
    """Textual's own objects, with the attributes that they get when they are made and mounted."""
    async with App().run_test() as pilot:
        driver = linux_driver.LinuxDriver.__new__(linux_driver.LinuxDriver)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("signal.signal", lambda *_: None)
            driver.__init__(pilot.app)
        yield {"app": pilot.app, "screen": Screen(), "widget": Widget(), "driver": driver}


def foreign_names(source, ours, inherited):
    """Private names that `source` imports from a library, reads without our having defined them, or overrides.

    `inherited` gives the private names that a class of ours, by its name, gets from a library.
    """
    found, tree = set(), ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            paths = [f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names]
            found |= {part for path in paths for part in path.split(".") if is_private(part)}
        elif isinstance(node, ast.Attribute) and is_private(node.attr):
            owner = ast.unparse(node.value)
            if owner not in ("self", "super()") or node.attr not in ours:
                found.add(node.attr)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr", "hasattr"):
            found |= {a.value for a in node.args[1:2] if isinstance(a, ast.Constant) and is_private(a.value)}
        elif isinstance(node, ast.ClassDef):
            found |= defined_names(node) & inherited(node.name)
    return found


def defined_names(tree):
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return set(filter(is_private, names))


def uses(paths, textual):
    ours = set().union(*(defined_names(ast.parse(path.read_text())) for path in SOURCES))
    found = {}
    for path in paths:
        module = importlib.import_module(".".join(path.relative_to(ROOT.parent).with_suffix("").parts))

        def inherited(name, module=module):
            bases = getattr(getattr(module, name, None), "__mro__", ())
            things = [base for base in bases if not base.__module__.startswith("mimo_tui")]
            things += [made for made in textual.values() if type(made) in bases]
            return set().union(*map(library_names, things))

        if names := foreign_names(path.read_text(), ours, inherited):
            found[str(path.relative_to(ROOT))] = names
    return found


async def test_no_private_name_is_used_outside_compat(textual):
    assert uses([path for path in SOURCES if "compat" not in path.parts], textual) == {}


async def test_the_list_has_just_the_private_names_that_compat_uses(textual):
    used = uses([path for path in SOURCES if "compat" in path.parts], textual)
    assert set().union(*used.values()) == set().union(*PRIVATE.values())


async def test_each_private_name_still_exists(textual):
    for owner, thing in textual.items():
        assert PRIVATE[owner] <= library_names(thing), owner
    assert inspect.isclass(_compositor.LayoutUpdate) and inspect.isclass(_xterm_parser.XTermParser)
    assert {"KITTY_REPORT_ALL_KEYS", "KITTY_REPORT_ASSOCIATED_TEXT"} <= set(
        linux_driver.LinuxDriver.start_application_mode.__code__.co_names
    )


@pytest.mark.parametrize(
    "source",
    [
        "from rich._theirs import divide",
        "from textual.keys import _theirs",
        "import textual._theirs",
        "node._theirs",
        "self._theirs",
        "getattr(node, '_theirs')",
        "class Ours(Widget):\n    def _theirs(self): ...",
        "class Ours(Widget):\n    def __init__(self): self._theirs = 1",
    ],
)
def test_each_kind_of_use_is_found(source):
    ours = defined_names(ast.parse(source))
    assert foreign_names(source, ours, lambda name: {"_theirs"}) == {"_theirs"}
