import os
import subprocess

import pytest

from mimo_tui.agent.permissions.need import Refused
from mimo_tui.agent.tools import search
from mimo_tui.base.errors import Problem
from tests.support.workbench import Workbench, put


@pytest.fixture
def bench(tmp_path):
    return Workbench(tmp_path)


def git(bench, *words):
    subprocess.run(["git", *words], cwd=bench.folder, check=True, capture_output=True)


def test_read_gives_plain_text_and_listings_without_asking(bench):
    bench.file("d/a", b"\xef\xbb\xbfone\r\ntwo \xff\r\n")
    assert bench.call("read", path="d/a").text == "one\ntwo \ufffd\n"
    assert bench.call("read", path=".").text == "d/"


def test_ranges_and_tails(bench):
    bench.file("log", "".join(f"{n}\n" for n in range(1, 200_001)))
    ranged = bench.call("read", path="log", offset="150000", limit=2, tail="")
    assert ranged.text == "150000\n150001\n[Lines 150000-150001. Go on with offset 150002.]"
    assert bench.call("read", path="log", tail=2).text == "199999\n200000\n"
    assert "ends before" in bench.call("read", path="log", offset=200_001).text
    assert bench.call("read", path="log").summary == "2,000 lines"


def test_the_tail_of_a_huge_file_reads_only_its_end(bench):
    with bench.file("log", "start\n" * 1000).open("r+b") as file:
        file.seek(1 << 36)
        file.write(b"\nend\n")
    assert bench.call("read", path="log", tail=1).text == "end\n"


def test_a_long_line_is_cut(bench):
    bench.file("a", "x" * 100_000)
    text = bench.call("read", path="a").text
    assert len(text) < 31_000 and "is cut" in text


def test_read_names_what_it_cannot_read(bench):
    os.mkfifo(bench.folder / "pipe")
    bench.file("binary", b"\0\1")
    (bench.folder / "loop").symlink_to("loop")
    for name, cause in {"pipe": "regular", "binary": "binary", "gone": "No such", "loop/x": "loop"}.items():
        with pytest.raises(Problem, match=cause):
            bench.call("read", path=name)


@pytest.mark.parametrize("name", ["../out", "link", "up/out", ".env", "alias", "a.PEM", "our-settings/config.toml"])
def test_reading_outside_or_a_secret_asks(bench, tmp_path, name):
    bench.rules = ["read(**)"]
    (bench.folder / "link").symlink_to(put(tmp_path / "out", "x"))
    (bench.folder / "up").symlink_to(tmp_path)
    (bench.folder / "alias").symlink_to(bench.file(".env"))
    with pytest.raises(Refused):
        bench.call("read", path=name)


def test_a_loop_of_links_hides_no_way_out(bench, tmp_path):
    (bench.folder / "loop").symlink_to("loop")
    (bench.folder / "up").symlink_to(tmp_path)
    put(tmp_path / "out", "x")
    with pytest.raises((Problem, Refused)):
        bench.call("read", path="loop/../up/out")


def test_search_finds_lines_and_files(bench):
    bench.file("a.py", "one\r\nTwo two\r\n\r\ntwo")
    bench.file("sub/b.txt", "two\n")
    bench.file("c.bin", b"two\0")
    assert bench.call("search", pattern="two$").text == "a.py:2: Two two\na.py:4: two\nsub/b.txt:1: two\n"
    assert bench.call("search", pattern="^TWO ", ignore_case="true", path="a.py").summary == "1 line"
    assert bench.call("search", pattern="^$").text == "a.py:3: \n"
    assert bench.call("search", pattern=r"one\sTwo").text == "[Nothing found.]"
    assert bench.call("search", glob="**/*.{py,txt}").text == "a.py\nsub/b.txt\n"


@pytest.mark.parametrize(
    ("args", "found"),
    [
        ({"glob": "src/*.py"}, "src/.b.py src/a.py"),
        ({"glob": "./src/**/[ac].py"}, "src/a.py src/deep/c.py"),
        ({"glob": "a.py"}, "src/a.py vendor/src/deep/a.py"),
        ({"glob": "{src,vendor}/**/deep/?.{py,md}"}, "src/deep/c.py vendor/src/deep/a.py"),
        ({"glob": "deep/*.py", "path": "src"}, "src/deep/c.py"),
        ({"glob": "src/deep/*.py", "path": "src"}, "src/deep/c.py"),
    ],
)
def test_a_glob_with_a_slash_starts_at_the_folder_or_the_path(bench, args, found):
    for name in ("src/a.py", "src/.b.py", "src/deep/c.py", "vendor/src/deep/a.py"):
        bench.file(name)
    assert bench.call("search", **args).text.split() == found.split()


@pytest.mark.parametrize("glob", ["x" * 2000, "{a,b}" * 30, "{1..99999999}"], ids=["long", "product", "range"])
def test_a_glob_that_is_too_much_is_refused(bench, glob):
    with pytest.raises(Problem, match="`glob` is too long"):
        bench.call("search", glob=glob)


def test_search_counts_lines_across_blocks_and_stops_at_its_limit(bench):
    bench.file("log", "filler\n" * 400_000 + "needle\n")
    assert bench.call("search", pattern="needle").text == "log:400001: needle\n"
    result = bench.call("search", pattern="filler")
    assert result.summary == "200 lines" and "Stopped" in result.text


@pytest.mark.parametrize("in_git", [False, True])
def test_search_shows_no_secret_and_follows_no_link(bench, tmp_path, in_git):
    for name in (".env", "keys/id_rsa", "our-settings/config.toml", "plain"):
        bench.file(name, "token")
    (bench.folder / "link").symlink_to(put(tmp_path / "out/file", "token"))
    (bench.folder / "up").symlink_to(tmp_path / "out")
    os.mkfifo(bench.folder / "pipe")
    if in_git:
        git(bench, "init")
    assert bench.call("search", pattern="token").text == "plain:1: token\n"
    with pytest.raises(Problem, match="secrets"):
        bench.call("search", pattern="token", path=".env")
    with pytest.raises(Refused):
        bench.call("search", pattern="token", path="up")


def test_search_skips_what_git_ignores_unless_it_is_named(bench):
    git(bench, "init")
    git(bench, "init", "nested")
    bench.file(".gitignore", "logs/\n")
    for name in ("logs/a", "b", "nested/c"):
        bench.file(name, "word")
    assert bench.call("search", pattern="word").text == "b:1: word\nnested/c:1: word\n"
    assert bench.call("search", pattern="word", path="logs").text == "logs/a:1: word\n"


def test_search_runs_nothing_from_the_project(bench):
    git(bench, "init")
    bench.file("json.py", "open('ran', 'w')")
    git(bench, "add", ".")
    git(bench, "config", "core.fsmonitor", "touch ran")
    assert bench.call("search").text == "json.py\n"
    assert not (bench.folder / "ran").exists()


def test_a_bad_or_endless_pattern_is_reported(bench, monkeypatch):
    bench.file("a", "a" * 60 + "!")
    with pytest.raises(Problem, match="not a regular expression"):
        bench.call("search", pattern="*.py")
    monkeypatch.setattr(search, "SECONDS", 0.4)
    result = bench.call("search", pattern="(a+)+$")
    assert not result.ok and "simpler pattern" in result.text
