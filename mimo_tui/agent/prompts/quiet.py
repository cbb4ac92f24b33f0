"""How a scheduled turn says that it has nothing to report."""

QUIET = "[quiet]"


def is_quiet(reply: str) -> bool:
    reply = reply.strip()
    return reply.lower().startswith(QUIET) and "\n" not in reply
