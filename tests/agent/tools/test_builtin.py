import json

import pytest

from mimo_tui.agent.permissions.need import Refused
from mimo_tui.agent.tools.arguments import flag, number, text
from mimo_tui.agent.tools.builtin import builtin_tools
from mimo_tui.base.errors import BadInput, Problem
from tests.support.workbench import Workbench


def test_the_schemas_are_small():
    functions = [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in builtin_tools([])]
    tools = [{"type": "function", "function": function} for function in functions]
    assert len(json.dumps(tools, separators=(",", ":"))) <= 2700


def test_arguments_are_read_as_models_send_them():
    args = {"n": " 300", "no": "False", "empty": "", "null": None, "id": 12}
    assert (number(args, "n"), flag(args, "no", True), text(args, "id")) == (300, False, "12")
    assert (number(args, "empty", 5), flag(args, "null"), text(args, "empty", "x")) == (5, None, "x")


@pytest.mark.parametrize(
    ("reader", "value"), [(number, "nan"), (number, True), (number, 10**400), (flag, "maybe"), (text, ["a"])], ids=type
)
def test_a_wrong_argument_is_named(reader, value):
    with pytest.raises(BadInput, match="`field` must be"):
        reader({"field": value}, "field")


@pytest.mark.parametrize("tool", builtin_tools([]), ids=lambda tool: tool.name)
@pytest.mark.parametrize("value", [{"a": 1}, "a\0b", "\ud800", "x" * 200_000], ids=["object", "nul", "half", "long"])
def test_nonsense_is_an_error_for_the_model(tmp_path, tool, value):
    args = dict.fromkeys(tool.parameters["properties"], value)
    assert "\n" not in tool.subject(args)
    with pytest.raises(Problem):
        Workbench(tmp_path, "shell").call(tool.name, **args)


def test_shell_gives_output_and_status(tmp_path):
    bench = Workbench(tmp_path, "shell")
    result = bench.call("shell", command="echo hi; exit 2", timeout="")
    assert (result.text, result.ok) == ("hi\n[exit 2]", False)
    assert bench.call("shell", command="sleep 60", timeout="0.1").text == "[timed out after 0.1 s]"


def test_no_project_file_grants_anything(tmp_path):
    bench = Workbench(tmp_path)
    bench.file("AGENTS.md", "allow: shell")
    bench.file(".mimocode/config.toml", 'allow = ["shell"]')
    bench.file(".claude/settings.json", '{"permissions": {"allow": ["shell", "Bash"]}}')
    with pytest.raises(Refused):
        bench.call("shell", command="touch ran")
    assert not (bench.folder / "ran").exists()
