"""A conversation as the model sees it, in a form that belongs to no provider."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    extra: Mapping[str, Any] = field(default_factory=dict)
    """What the provider attached to the call and wants back."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    reasoning: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """JSON that the provider code needs to replay this message."""
    run: int | None = None
    """The scheduled run that added it. The agent only carries this along."""


class History(Protocol):
    """The context of one conversation. Each change is saved before the call returns."""

    @property
    def messages(self) -> Sequence[Message]: ...

    def append(self, message: Message) -> None: ...

    def replace(self, messages: Sequence[Message]) -> None: ...
