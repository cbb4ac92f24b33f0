"""The black-box benchmark that any terminal chat client can be put through."""
