"""Plain data and events for the front ends. Times are UTC, and text is raw: whoever draws it makes it printable."""
