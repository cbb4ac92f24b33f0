from mimo_tui.store.files import StoreError


def test_a_message_that_cannot_be_saved_is_named_in_the_error(rig, model, monkeypatch):
    def refuse(conversation):
        raise StoreError("Not saved.")

    monkeypatch.setattr(rig.core.archive, "mark_attended", refuse)
    rig.type("hello there")
    assert [entry.text for entry in rig.entries()] == ["Not saved. “hello there” was not finished."]
    assert model.requests == []
