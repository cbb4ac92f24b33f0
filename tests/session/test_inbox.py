import pytest

from tests.support.model_server import call


def test_the_digest_at_launch_says_what_ran_failed_and_waits(model, launch):
    model.script("Two PRs were merged.", call("shell", command="make deploy"))
    night = launch(role="serve")
    night.cron("schedule 'at 11:00' report")
    night.cron("schedule 'at 12:00' deploy")
    night.cron("schedule 'at 13:00' '!exit 3' --name backup")
    night.walk_to("20:00")
    night.close()
    rig = launch()
    rig.session.inbox.attend()
    rig.settle()
    (digest,) = rig.entries("notice")
    for expected in ("3 runs", "Two PRs were merged.", "failed: exit 3", "Waiting for you", "make deploy"):
        assert expected in digest.text
        assert expected in rig.type("/digest")
    assert not rig.alerts()


def test_the_digest_comes_again_only_after_an_absence(rig):
    rig.session.inbox.attend()
    rig.type("/loop 10m !true")
    rig.walk_to("10:20")
    rig.session.inbox.attend()
    assert not rig.entries("notice")
    rig.walk_to("12:00")
    rig.session.inbox.attend()
    assert rig.entries("notice")[0].text.startswith("Since 10:20: 10 runs")


@pytest.mark.parametrize("by_key", [True, False])
def test_a_window_closed_after_an_absence_leaves_the_digest_for_the_next(launch, by_key):
    first = launch()
    first.session.inbox.attend()
    first.type("/later at 12:00 !true")
    first.walk_to("20:00")
    if by_key:
        first.session.inbox.attend()
    first.close()
    rig = launch()
    rig.session.inbox.attend()
    assert rig.entries("notice")[0].text.startswith("Since 10:00: 1 run")


def test_a_resumed_conversation_and_its_tasks_are_read_once_the_user_is_there(rig, launch):
    rig.cron("schedule 'in 1m' report --into own")
    rig.go_to("10:01")
    conversation = rig.task().conversation
    again = launch(resume=conversation)
    assert again.core.archive.get(conversation).unread and again.view().unread
    again.session.inbox.attend()
    assert not again.core.archive.get(conversation).unread and not again.view().unread
