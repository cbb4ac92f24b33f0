import pytest


@pytest.mark.parametrize("secret", ["sekretvalue123456789", "postgres://bob:sekretvalue1234567890abcdef@db.example/x"])
def test_a_title_that_was_cut_in_a_secret_does_not_give_its_start_away(rig, project, monkeypatch, secret):
    monkeypatch.setenv("MY_TOKEN", "sekretvalue123456789")
    rig.type(f"please check whether this is right for me: {secret} thanks")
    rig.type("/export out.md")
    text = (project / "out.md").read_text()
    assert text.startswith("# please check") and "sek" not in text
