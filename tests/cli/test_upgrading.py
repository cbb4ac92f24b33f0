from mimo_tui.cli import upgrading
from tests.support.copies import copy_of_package


def test_a_package_counts_as_replaced_once_it_has_settled_and_starts(tmp_path, monkeypatch):
    folder = copy_of_package(tmp_path) / "mimo_tui"
    monkeypatch.setattr(upgrading, "_FOLDER", folder)
    installed, module = upgrading.Package(), folder / "runs/host.py"
    source = module.read_text()
    assert [installed.is_replaced() for _ in range(2)] == [False, False]
    module.write_text("half of a file (")
    assert [installed.is_replaced() for _ in range(2)] == [False, False]
    module.write_text(source + "\n")
    assert [installed.is_replaced() for _ in range(2)] == [False, True]
