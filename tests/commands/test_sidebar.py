from mimo_tui.commands.sidebar import TaskEditor

OPTIONS = "--max-runs 9 --if 'test -e a b' --allow fetch --allow edit(a/**) --busy skip --max-late 2m --budget 50000"


def test_the_form_shows_each_option_as_typed_and_clears_those_that_are_taken_out(rig):
    rig.cron(f"schedule 'every 5m' check {OPTIONS} --jitter")
    editor = TaskEditor(rig.commands.caller, rig.task().id)
    assert editor.draft.options == f"--durable {OPTIONS} --jitter"
    editor.save(editor.draft._replace(options="--durable --timeout 1m"))
    assert rig.cron("get check").data["options"] == {"timeout": "1m"}
