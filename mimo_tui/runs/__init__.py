"""From a due task to a finished run: the host, dispatch, holds, actions and triggers."""
