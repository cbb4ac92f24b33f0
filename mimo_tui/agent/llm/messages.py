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

    def to_json(self) -> dict[str, Any]:
        """All of the message, as a value for `json.dumps`. What is empty is left out."""
        calls = [[call.id, call.name, call.arguments, dict(call.extra)] for call in self.calls]
        optional = {"calls": calls, "call_id": self.call_id, "reasoning": self.reasoning, "extra": dict(self.extra)}
        filled = {name: value for name, value in optional.items() if value}
        return {"role": self.role, "content": self.content, "run": self.run, **filled}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Message":
        fields: dict[str, Any] = {**record, "calls": tuple(ToolCall(*call) for call in record.get("calls", ()))}
        return cls(**fields)


class MessageHistory(Protocol):
    """The context of one conversation. Each change is saved before the call returns."""

    @property
    def messages(self) -> Sequence[Message]: ...

    def append(self, message: Message) -> None: ...

    def replace(self, messages: Sequence[Message]) -> None: ...
