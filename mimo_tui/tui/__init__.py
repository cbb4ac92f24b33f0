"""The Textual app and its controllers."""
