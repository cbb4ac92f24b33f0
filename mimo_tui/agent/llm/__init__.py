"""Models, and the requests that are sent to them."""
