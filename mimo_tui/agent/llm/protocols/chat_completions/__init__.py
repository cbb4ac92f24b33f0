"""OpenAI's Chat Completions, with the ways in which other providers depart from it."""

from mimo_tui.agent.llm.protocols.base import WireProtocol
from mimo_tui.agent.llm.protocols.chat_completions.reply import ChatReply
from mimo_tui.agent.llm.protocols.chat_completions.request import body, headers, refused_part

PROTOCOL = WireProtocol("/chat/completions", headers, body, ChatReply, refused_part)
