import random
import shutil
import subprocess
from pathlib import Path

import pytest

from mimo_tui.agent.permissions.kinds import RULE_KINDS, RuleKind
from mimo_tui.agent.permissions.need import Need
from mimo_tui.agent.permissions.rules import allows, check_rule, exact_rule, host_need, path_need, shell_need
from mimo_tui.agent.permissions.shell_line import commands_in
from mimo_tui.base.errors import BadInput

HERE = Path("/home/me/project")


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        (" Shell ( gh  pr * ) ", "shell(gh pr *)"),
        ("shell（make）", "shell(make)"),
        ("shell(*)", "shell"),
        ("EDIT(./src//)", "edit(src/**)"),
        ("edit(./~/a)", "edit(./~/a)"),
        ("search(/var/log)", "search(/var/log/**)"),
        ("fetch(https://API.GitHub.com/)", "fetch(api.github.com)"),
        ("fetch([::1]:80)", "fetch([::1]:80)"),
        ("shell(=a  $(b) )", "shell(=a  $(b) )"),
        ("cron", "cron"),
    ],
)
def test_rules_are_tidied(written, canonical):
    assert check_rule(written) == canonical


@pytest.mark.parametrize(
    "rule",
    [
        *("", "gh pr *", "shell(", "shell()", "bash(ls)", "shell(a; b)", "shell(a > b)", "shell(echo $X)"),
        *("shell('a)", "edit(*/../x)", "read(~/../x)", "fetch(a.com/path)", "fetch(a.com:x)", "fetch(a*)", "cron(x)"),
    ],
)
def test_a_bad_rule_is_refused_with_an_example(rule):
    with pytest.raises(BadInput, match=r"like |as in "):
        check_rule(rule)


@pytest.mark.parametrize(
    "line",
    [
        *("gh pr", "gh pr view 4 --json a,b", "gh  'pr' \"x y\"", "gh pr view 2>&1 | head -3", "gh pr x >/dev/null"),
        *("gh pr a && gh pr b\ngh pr c;", "gh pr x 'a; $(b)'", 'gh pr x "a\\|b"', "gh pr HEAD~1 o/r#2 你好"),
        *("cat logs/a.txt", "find . -name '*.py'"),
    ],
)
def test_a_line_is_covered_when_each_command_is(line):
    rules = ["shell(gh pr *)", "shell(head *)", "shell(cat logs/*)", "shell(find . -name '*.py')"]
    assert allows(rules, shell_need(line), HERE)


@pytest.mark.parametrize(
    "line",
    [
        *(f"gh pr view{join}other" for join in (";", " && ", " || ", " & ", "|", " |& ", "\n", "\r", " #\n", " &>")),
        *(f"gh pr {word}" for word in ("$(other)", "`other`", '"$(other)"', "<(other)", "$X", "${X:-a}", "$'a'", "*")),
        *(f"gh pr {word}" for word in ("~", "a=~", "{a,b}", "> f", ">>f", "< f", "<<<a", ">&f", ">/dev/null/../f")),
        *("gh prx", "gh", "X=1 gh pr", "PATH=.; gh pr", "(gh pr)", "gh() { other; }; gh pr", "gh pr 'a", "./gh pr"),
        *("gh pr\\\nx", "gh\u00a0pr", "gh pr \x1b[2K", "'gh pr'", "gh pr; " * 5000, "", "time gh pr"),
        *("cat logs/../key", "cat logs/a other", "find . -name a.py", "printf -v 'a[$(other)]' x", "eval other"),
    ],
    ids=lambda line: repr(line[:40]),
)
def test_no_shell_rule_is_widened(line):
    rules = ["gh pr *", "cat logs/*", "find . -name '*.py'", "printf *"]
    need = shell_need(line)
    assert not allows([f"shell({rule})" for rule in rules], need, HERE)
    assert allows(map(check_rule, need.rules), need, HERE)


@pytest.mark.parametrize(
    ("line", "other"),
    [
        ("python a.py", "python b.py"),
        ("rm a", "rm a b"),
        ("rm '*'", "rm a"),
        ("rm *", "rm a"),
        ("git status", "git push"),
        ("gh pr view 1", "gh pr merge 1"),
        ("cd sub && rm -r build", "rm -r build"),
        ("cat a | sh", "sh"),
    ],
)
def test_a_lasting_yes_is_narrow(line, other):
    assert not allows(shell_need(line).rules, shell_need(other), HERE)


@pytest.mark.parametrize(
    ("rule", "tool", "path", "covered"),
    [
        ("edit(src/**)", "write", "src/a/b.py", True),
        ("write(src/**)", "edit", "src/b.py", False),
        ("edit(src/*.py)", "edit", "src/a/b.py", False),
        ("edit(src/*.py)", "edit", "vendor/src/deep/a.py", False),
        ("edit(**/*.py)", "edit", "b.py", True),
        ("edit(?.{py,md})", "edit", "a.py", False),
        ("edit(?.{py,md})", "edit", "?.{py,md}", True),
        ("edit(src/**)", "edit", "src2/b.py", False),
        ("edit(src/**)", "edit", "src/../b.py", False),
        ("edit(**)", "edit", "/home/me/project2/a", False),
        ("edit([id].tsx)", "edit", "[id].tsx", True),
        ("edit([id].tsx)", "edit", "i.tsx", False),
        ("edit", "edit", "sub/.GIT/hooks/x", False),
        ("edit(**)", "edit", ".env.local", False),
        ("edit(**)", "edit", ".env.example", True),
        ("edit(.env)", "edit", ".env", True),
        ("read", "read", "/var/log/x", True),
        ("read", "read", "/home/me/.ssh/config", False),
        ("read(../lib/**)", "search", "/home/me/lib", True),
        ("read(/home/me/*)", "search", "/home/me/lib", False),
    ],
)
def test_path_rules(rule, tool, path, covered):
    assert allows([rule], path_need(tool, HERE / path, secret=False), HERE) is covered


def test_a_tilde_is_the_home_folder(isolated):
    assert allows(["read(~/notes/)"], path_need("read", isolated / "notes/a", secret=False), HERE)


def test_a_lasting_yes_to_a_path_stays_in_its_project():
    rules = path_need("edit", HERE / "a.py", secret=False).rules
    assert not allows(rules, path_need("edit", Path("/other/a.py"), secret=False), Path("/other"))


@pytest.mark.parametrize(
    ("rule", "host", "port", "covered"),
    [
        ("a.example", "a.example", 8443, True),
        ("a.example:443", "a.example", 8443, False),
        ("a.example", "a.example.b.example", 443, False),
        ("a.example", "sub.a.example", 443, False),
        ("*.a.example", "sub.a.example", 443, True),
        ("*.a.example", "nota.example", 443, False),
        ("[::1]", "::1", 80, True),
    ],
)
def test_host_rules(rule, host, port, covered):
    assert allows([f"fetch({rule})"], host_need(host, port), HERE) is covered


@pytest.mark.parametrize("kind", RULE_KINDS.values(), ids=RULE_KINDS)
def test_each_kinds_example_is_a_canonical_rule_of_that_kind(kind):
    assert check_rule(kind.example) == kind.example and kind.example.startswith(kind.name)


def test_a_new_kind_of_rule_is_one_row(monkeypatch):
    need = Need("mcp", "git/log", ())
    assert not allows(["mcp", "mcp(=git/log)"], need, HERE)
    kind = RuleKind("mcp", "mcp(git/log)", str.lower, lambda patterns, need, folder: need.subject in patterns)
    monkeypatch.setitem(RULE_KINDS, "mcp", kind)
    assert [check_rule(rule) for rule in ("MCP( Git/Log )", "mcp(*)")] == ["mcp(git/log)", "mcp"]
    rules = ["mcp(git/log)", "mcp", "mcp(=git/log)", "mcp(git/push)", "shell"]
    assert [allows([rule], need, HERE) for rule in rules] == [True, True, True, False, False]


def test_an_exact_rule_has_no_wildcards():
    rules = [exact_rule("cron", "run * (daily)")]
    assert allows(rules, Need("cron", "run * (daily)", ()), HERE)
    assert not allows(rules, Need("cron", "run x (daily)", ()), HERE)


def test_any_text_is_a_stable_rule_or_is_refused_and_any_need_can_be_granted():
    chance = random.Random(1)
    pieces = [*"ab/*()=~.:'\"\\ \n[]$#@\0é", "..", "**", "://", "80", "/", " ", "a"]
    accepted = 0
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 6)))
        tool = chance.choice(["shell", "read", "search", "edit", "write", "fetch", "cron"])
        name = text.replace("\0", "").replace("/", "")
        needs = [shell_need(text), host_need(text, 80)]
        needs += [path_need(each, HERE / f"x{name}", secret=False) for each in ("search", "write")]
        assert all(allows(map(check_rule, need.rules), need, HERE) for need in needs), text
        try:
            rule = check_rule(f"{tool}({text})")
        except BadInput:
            continue
        accepted += 1
        assert check_rule(rule) == rule
        assert not any(allows([rule], need, HERE) for need in needs if need.tool == "shell" != tool)
    assert accepted > 500


def random_line(chance):
    words = ["a", "-b", "'c d'", '"e;f"', "''", "x=y", "2", "no", "2>&1", ">/dev/null", "é", '"\\n"', "-", "=="]
    joins = [" ; ok", " && ok", " | ok", "\nok", " & ok", ";ok"]
    odd = [*"'\"\\#;&|<>(){}$`*~!=\n\t\r", "\\\n", "$(no)", "`no`", "; no", "\nno", ">f", "<<", "&>", ">&", "1", "%"]
    pools = chance.choices([words, joins, odd], [6, 2, 2], k=chance.randint(1, 7))
    return "ok " + "".join(chance.choice(pool) + chance.choice(["", " ", " "]) for pool in pools)


@pytest.mark.parametrize("shell", ["bash", "sh"])
def test_a_real_shell_runs_exactly_the_commands_that_were_allowed(tmp_path, shell, lines=1500, seed=2):
    folder, log = tmp_path / "work", tmp_path / "log"
    folder.mkdir()
    stand_ins = "".join(
        f'{name}() {{ s={name}; for w; do s="$s@$w"; done; printf "%s\\0" "$s" >>"$LOG"; }}\n' for name in ("ok", "no")
    )
    chance = random.Random(seed)
    candidates = (random_line(chance) for _ in range(lines))
    allowed = [line for line in candidates if allows(["shell(ok *)"], Need("shell", line, ()), folder)]
    assert len(allowed) > lines / 10
    for line in allowed:
        log.write_text("")
        command = [shutil.which(shell), "-c", f"{stand_ins}trap wait EXIT\n{line}"]
        done = subprocess.run(command, cwd=folder, env={"LOG": str(log), "PATH": str(folder)}, capture_output=True)
        ran = log.read_bytes().decode().split("\0")[:-1]
        assert (sorted(ran), done.stderr) == (sorted(map("@".join, commands_in(line))), b""), line
    assert not list(folder.iterdir())
