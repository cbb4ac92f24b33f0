"""One user's place: their conversation, model, approvals and inbox. The screen's only door."""
