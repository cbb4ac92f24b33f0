"""Putting a reply together from the bytes of its event stream. Any field may be absent, null or of the wrong type."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from mimo_tui.agent.llm.messages import Message, ToolCall

_LONGEST_LINE = 8_000_000
_decode = json.JSONDecoder(strict=False).raw_decode
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Usage:
    prompt: int
    completion: int
    cached: int | None


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)


class _Text:
    """Text that arrives in pieces and is taken in batches."""

    def __init__(self) -> None:
        self.fresh: list[str] = []
        self.size = 0
        self._taken: list[str] = []

    def take(self) -> str:
        text = "".join(self.fresh)
        self.fresh.clear()
        if "\ud800" <= text[-1:] <= "\udbff":  # half an emoji, whose other half is in the next chunk
            self.fresh.append(text[-1])
            text = text[:-1]
        if text:
            self._taken.append(text := _whole(text))
            self.size += len(text)
        return text

    def __str__(self) -> str:
        return "".join(self._taken)


class Reply:
    """Feed it the body as it comes, then `close` it. How the bytes are split makes no difference."""

    def __init__(self) -> None:
        self.finish = ""
        self.done = False
        self.error: Any = None
        self.usage: Usage | None = None
        self.started = False
        """Whether any chunk of a completion came."""
        self.stray = bytearray()
        """A body that is no event stream."""
        self.text = _Text()
        self.reasoning = _Text()
        self.calls_size = 0
        self._line = bytearray()
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._details: list[dict[str, Any]] = []
        self._field = ""
        self._place = "start"  # of the content: start, think, gap, text
        self._held = ""

    @property
    def is_over(self) -> bool:
        return self.done or self.error is not None

    def feed(self, data: bytes) -> None:
        if not self.started and len(self.stray) < _LONGEST_LINE:
            self.stray += data
        # Split as bytes: text methods also break at U+2028, which JSON may hold unescaped.
        lines, newline, rest = data.replace(b"\r", b"\n").rpartition(b"\n")
        if newline:
            self._lines((self._line + lines).decode(errors="replace"))
            self._line.clear()
        self._line += rest
        if len(self._line) > _LONGEST_LINE:
            self.error = "a line of its reply is over 8 MB"

    def close(self) -> None:
        """Take the last line, or the whole body from a server that does not stream."""
        if not self.is_over:
            self._lines(self._line.decode(errors="replace"), last=True)
        if not self.started and not self.is_over:
            self._event(self.stray.decode("utf-8-sig", errors="replace").strip(), last=True)
            self.done = self.started
        (self.reasoning if self._place == "think" else self.text).fresh.append(self._held)
        self._held = ""

    def message(self) -> Message:
        """What has been taken of the text and reasoning, with the calls as the model wrote them."""
        calls = tuple(
            ToolCall(_whole(call.id), _whole(call.name), _whole("".join(call.arguments)), call.extra)
            for call in self._calls
            if call.name or call.arguments
        )
        extra = {"field": self._field, "details": self._details}
        extra = {name: value for name, value in extra.items() if value}
        return Message("assistant", str(self.text), calls, reasoning=str(self.reasoning), extra=extra)

    def _lines(self, text: str, last: bool = False) -> None:
        for line in text.split("\n"):
            if line.startswith(("data:", "\ufeffdata:")):
                if self.done or self.error is not None:
                    return
                self._event(line.partition(":")[2].lstrip(), last)

    def _event(self, data: str, last: bool) -> None:
        try:
            chunk = _decode(data)[0]
        except (ValueError, RecursionError):
            self.done = data.startswith("[DONE]")
            if data.startswith("{") and not last:  # Skipping it would lose part of the reply unnoticed.
                self.error = "part of its reply is not JSON"
            return
        if isinstance(chunk, dict):
            self._chunk(chunk)

    def _chunk(self, chunk: dict[str, Any]) -> None:
        if usage := chunk.get("usage"):
            self.usage = _usage(usage) or self.usage
        self.error = chunk.get("error") or None
        choices = chunk.get("choices")
        if choices and isinstance(choices, list) and isinstance(choice := choices[0], dict):
            self.started = True
            if isinstance(delta := choice.get("delta") or choice.get("message"), dict):
                self._delta(delta)
            if finish := choice.get("finish_reason"):
                self.finish = str(finish).lower()
                self.error = self.error or choice.get("error") or None

    def _delta(self, delta: dict[str, Any]) -> None:
        content = delta.get("content")
        if len(delta) > 1 or not content:
            self._thought(delta)
            for fragment in _objects(delta.get("tool_calls")):
                self._fragment(fragment)
        if not isinstance(content, str):
            content = "".join(_string(part.get("text")) for part in _objects(content)) or _string(delta.get("refusal"))
        if self._place == "text":
            self.text.fresh.append(content)
        elif content:
            self._leading(self._held + content)

    def _thought(self, delta: dict[str, Any]) -> None:
        details = _objects(delta.get("reasoning_details"))
        for detail in details:
            self._detail(detail)
        # OpenRouter sends the same words in two fields.
        for name in ("reasoning_content", "reasoning"):
            if thought := _string(delta.get(name)):
                self._field = name
                self.reasoning.fresh.append(thought)
                return
        self.reasoning.fresh += [_string(detail.get("text") or detail.get("summary")) for detail in details]

    def _detail(self, detail: dict[str, Any]) -> None:
        """Pieces of one block of text are joined; an encrypted block is always whole."""
        last = self._details[-1] if self._details else {}
        kind = detail.get("type")
        words = "text" if kind == "reasoning.text" else "summary" if kind == "reasoning.summary" else ""
        if words and (last.get("type"), last.get("index")) == (kind, detail.get("index")):
            joined = _string(last.get(words)) + _string(detail.get(words))
            last.update({name: value for name, value in detail.items() if value}, **{words: joined})
        else:
            self._details.append(detail)

    def _leading(self, text: str) -> None:
        """Part a leading `<think>` block from the answer, holding back what may be half a tag."""
        self._held = ""
        if self._place == "start":
            if not text.lstrip().startswith("<think>"):
                if "<think>".startswith(text.lstrip()) and len(text) < 200:
                    self._held = text
                    return
                self._place = "text"
            else:
                self._place, self._field, text = "think", "think", text.lstrip().removeprefix("<think>")
        if self._place == "think":
            thought, tag, text = text.partition("</think>")
            if tag:
                self._place = "gap"
            elif (start := thought.rfind("<", -7)) >= 0 and "</think>".startswith(thought[start:]):
                thought, self._held = thought[:start], thought[start:]
            self.reasoning.fresh.append(thought)
        if self._place == "gap" and (text := text.lstrip()):
            self._place = "text"
        self.text.fresh.append(text)

    def _fragment(self, fragment: dict[str, Any]) -> None:
        function = fragment.get("function")
        function = function if isinstance(function, dict) else {}
        id, name, arguments = _string(fragment.get("id")), _string(function.get("name")), function.get("arguments")
        index = fragment["index"] if isinstance(fragment.get("index"), int) else None
        call = self._by_index.get(index)
        # Ollama sends several calls at index 0, and Gemini may send neither an index nor an id.
        if call is None or (id and call.id and id != call.id) or (index is None and not id and name and call.name):
            self._calls.append(call := _Call())
        self._by_index[index] = self._by_index[None] = call
        call.id, call.name = id or call.id, call.name or name
        if arguments:
            call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
            self.calls_size += len(call.arguments[-1])
        self.calls_size += len(id) + len(name)
        if extra := fragment.get("extra_content"):
            call.extra["extra_content"] = extra


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _whole(text: str) -> str:
    """`text` with halves of surrogate pairs joined, and lone ones, which cannot be saved, replaced."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if _SURROGATE.search(text) else text


def _count(fields: object, name: str) -> int | None:
    value = fields.get(name) if isinstance(fields, dict) else None
    return int(value) if isinstance(value, int | float) and 0 <= value < 1e12 else None


def _usage(usage: Any) -> Usage | None:
    prompt, total = _count(usage, "prompt_tokens") or 0, _count(usage, "total_tokens") or 0
    # Gemini counts its thinking in the total only.
    completion = max(_count(usage, "completion_tokens") or 0, total - prompt)
    if not prompt and not completion:
        return None
    cached = _count(usage.get("prompt_tokens_details"), "cached_tokens")
    return Usage(prompt, completion, _count(usage, "prompt_cache_hit_tokens") if cached is None else cached)
