"""What a wire protocol is given, and what it has to offer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from mimo_tui.agent.llm.faults import Fault
from mimo_tui.agent.llm.messages import Message
from mimo_tui.agent.llm.models import Model
from mimo_tui.agent.llm.providers import Provider
from mimo_tui.agent.llm.reply import Reply
from mimo_tui.agent.tools.base import Tool


class Prompt(NamedTuple):
    system: str
    messages: Sequence[Message]
    """A valid history, as `repaired` gives it."""
    tools: Sequence[Tool]
    max_output: int
    """The cap on the reply's tokens, or 0 for none."""


class WireProtocol(NamedTuple):
    path: str
    """Where a request is posted, after the base URL."""
    headers: Callable[[Provider], Mapping[str, str]]
    """For every request to the provider, with its key if it has one."""
    body: Callable[[Model, Prompt], Mapping[str, Any]]
    """The JSON of a request for a streamed reply."""
    reply: Callable[[], Reply]
    refused_part: Callable[[Fault], str] = lambda fault: ""
    """Names the part of a request that the server does not take, if that is what the fault says.

    The name joins `model.learned.refused`, where `body` can see it, and the request is sent again.
    After `tools`, prompts have none.
    """
