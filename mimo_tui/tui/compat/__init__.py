"""Every use that the app makes of Textual's private names."""
