"""The conversation on screen: one widget that lays out only what is in view."""
