import pytest

from mimo_tui.base.files import replace_file


@pytest.mark.parametrize(("private", "mode"), [(False, 0o754), (True, 0o600)])
def test_a_file_keeps_its_mode_unless_it_is_private(tmp_path, private, mode):
    path = tmp_path / "a"
    path.touch()
    path.chmod(0o754)
    replace_file(path, b"new", private=private)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", mode)


def test_a_failure_leaves_no_draft(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        replace_file(tmp_path / "folder", b"new")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
