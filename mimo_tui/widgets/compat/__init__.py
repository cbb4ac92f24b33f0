"""Every use that the widgets make of a library's private names."""
