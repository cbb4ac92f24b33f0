"""Writing a Chat Completions request that a strict provider accepts."""

import json
from typing import Any

from mimo_tui.agent.llm.faults import Fault
from mimo_tui.agent.llm.messages import Message, ToolCall, parse_arguments
from mimo_tui.agent.llm.models import Model
from mimo_tui.agent.llm.protocols.base import Prompt
from mimo_tui.agent.llm.providers import Provider
from mimo_tui.agent.tools.base import Tool

# Gemini's documented stand-in for a call that another model made.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def headers(provider: Provider) -> dict[str, str]:
    return {"Authorization": f"Bearer {provider.key}"} if provider.key else {}


def body(model: Model, prompt: Prompt) -> dict[str, Any]:
    quirks, refused = model.provider.quirks, model.learned.refused
    messages = [{"role": "system", "content": prompt.system}] if prompt.system else []
    messages += [_message(message, model.provider) for message in prompt.messages]
    sent: dict[str, Any] = {"model": model.name, "messages": messages, "stream": True}
    if prompt.tools:
        sent["tools"] = [_tool(tool) for tool in prompt.tools]
    if quirks.ask_usage and "stream_options" not in refused:
        sent["stream_options"] = {"include_usage": True}
    if "reasoning" in refused:
        sent["reasoning_effort"] = "none"
    if prompt.max_output:
        sent[quirks.output_field] = prompt.max_output
    return sent


def refused_part(fault: Fault) -> str:
    everything = json.dumps(fault.fields).lower()
    if fault.fields.get("param") == "reasoning_effort":
        return "reasoning"
    if fault.status in (400, 422) and "stream_options" in everything:
        return "stream_options"
    return "tools" if "does not support tools" in everything else ""


def _tool(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}
    return {"type": "function", "function": function}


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
