"""Writing a request that a strict provider accepts, whatever state the history is in."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mimo_tui.agent.llm.messages import Message, ToolCall
from mimo_tui.agent.llm.models import Model
from mimo_tui.agent.llm.providers import Provider
from mimo_tui.agent.tools.base import Tool

_LOST = "No result was recorded: the program stopped. The call may or may not have taken effect."
# Gemini's documented stand-in for a call that another model made.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def repaired(messages: Sequence[Message]) -> list[Message]:
    """A valid history: it opens with the user, each call is followed by its result, and no message is empty."""
    valid: list[Message] = []
    waiting: dict[str, int] = {}
    for message in messages:
        if message.role == "tool":
            if (place := waiting.pop(message.call_id, None)) is not None:
                valid[place] = message if message.content.strip() else replace(message, content="(no output)")
        elif message.calls or message.content.strip():
            valid.append(message)
            for call in message.calls:
                waiting[call.id] = len(valid)
                valid.append(Message("tool", _LOST, call_id=call.id, run=message.run))
    if valid and valid[0].role != "user":
        valid.insert(0, Message("user", "(Earlier messages are gone.)"))
    return valid


def parse_arguments(arguments: str) -> dict[str, Any]:
    """A call's arguments. Raises ValueError unless they are a JSON object, or nothing at all."""
    try:
        parsed = _strict_json(arguments.strip() or "{}")
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(parsed, dict):
        raise ValueError("not an object")
    return parsed


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


_strict_json = json.JSONDecoder(parse_constant=_no_constant).decode


def encode(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), check_circular=False)


def tool_schemas(tools: Sequence[Tool]) -> list[dict[str, Any]]:
    functions = ({"name": t.name, "description": t.description, "parameters": dict(t.parameters)} for t in tools)
    return [{"type": "function", "function": function} for function in functions]


def request_body(
    model: Model, system: str, messages: Sequence[Message], tools: Sequence[Tool], max_output: int = 0
) -> bytes:
    provider, refused = model.provider, model.learned.refused
    sent = [{"role": "system", "content": system}] if system else []
    sent += [_message(message, provider) for message in repaired(messages)]
    body: dict[str, Any] = {**provider.body, "model": model.name, "messages": sent, "stream": True}
    if tools and "tools" not in refused:
        body["tools"] = tool_schemas(tools)
    if provider.quirks.ask_usage and "stream_options" not in refused:
        body["stream_options"] = {"include_usage": True}
    if "reasoning" in refused:
        body["reasoning_effort"] = "none"
    if caps := [cap for cap in (max_output, provider.max_output) if cap]:
        body[provider.quirks.output_field] = min(caps)
    return encode(body).encode(errors="replace")


def _message(message: Message, provider: Provider) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.role == "tool":
        sent["tool_call_id"] = message.call_id
    elif message.role == "assistant":
        # Signatures and encrypted thoughts mean something only to the provider that made them.
        own = message.extra.get("provider") == provider.name
        if message.calls:
            sent["tool_calls"] = [_call(call, provider, own) for call in message.calls]
            if provider.quirks.replay == "signatures":
                sent["tool_calls"][0].setdefault("extra_content", _NO_SIGNATURE)
        sent |= _thoughts(message, provider, own)
    return sent


def _call(call: ToolCall, provider: Provider, own: bool) -> dict[str, Any]:
    try:
        arguments = call.arguments if parse_arguments(call.arguments) else "{}"
    except ValueError:
        arguments = "{}"  # llama.cpp and Ollama would refuse this and every later request
    sent = {"id": call.id, "type": "function", "function": {"name": call.name or "unnamed", "arguments": arguments}}
    return sent | dict(call.extra) if own and provider.quirks.replay in ("signatures", "as_sent") else sent


def _thoughts(message: Message, provider: Provider, own: bool) -> dict[str, Any]:
    replay = provider.quirks.replay
    if replay == "always" or (replay == "with_calls" and message.calls):
        return {"reasoning_content": message.reasoning or " "}
    if not own or replay not in ("details", "think", "as_sent"):
        return {}
    if details := message.extra.get("details"):
        return {"reasoning_details": details}
    field = message.extra.get("field")
    if field == "think":
        return {"content": f"<think>{message.reasoning}</think>\n\n{message.content}"}
    return {field: message.reasoning} if field else {}
