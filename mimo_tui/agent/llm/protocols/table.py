"""Every wire protocol, by the name that a `Provider` gives for it."""

from mimo_tui.agent.llm.protocols import chat_completions
from mimo_tui.agent.llm.protocols.base import WireProtocol

PROTOCOLS: dict[str, WireProtocol] = {
    "chat": chat_completions.PROTOCOL,
}
