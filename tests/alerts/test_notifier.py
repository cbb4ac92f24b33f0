from mimo_tui.alerts import channels
from mimo_tui.alerts.channels import Channel
from mimo_tui.alerts.notifier import Notifier
from mimo_tui.alerts.store import Alert
from mimo_tui.base.errors import Problem
from mimo_tui.config.settings import Settings
from tests.support.rig import START


def test_a_channel_is_one_row_and_a_streak_of_its_faults_is_reported_once(monkeypatch):
    sent, events = [], []

    def flaky(alert, settings, cancel):
        if alert.title.startswith("bad"):
            raise Problem(f"{alert.title} was refused")

    added = [Channel(lambda _: "pager", flaky), Channel(lambda _: "list", lambda alert, *_: sent.append(alert.title))]
    monkeypatch.setattr("mimo_tui.alerts.notifier.CHANNELS", [*channels.CHANNELS, *added])
    notifier, titles = Notifier(Settings, events.append), ["bad 1", "bad 2", "good", "bad 3"]
    for title in titles:
        notifier.send(Alert("notice", title, "", START))
    notifier.close(20)
    assert sent == titles
    assert [event.text for event in events] == ["pager failed: bad 1 was refused", "pager failed: bad 3 was refused"]
