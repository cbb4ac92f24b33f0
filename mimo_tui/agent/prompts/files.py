"""Custom commands and skills: Markdown files that are sent as prompts. Their front matter grants nothing."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mimo_tui.agent.prompts.project import folders_from_root, is_unsafe_link, read_prompt
from mimo_tui.base.errors import BadInput, suggest
from mimo_tui.base.text import one_line
from mimo_tui.base.words import as_typed, split_words

_COMMAND_FOLDERS = (".mimocode/commands", ".mimocode/command", ".claude/commands")
_SKILL_FOLDERS = (".mimocode/skills", ".mimocode/skill", ".agents/skills")
_MOST_FOLDERS = 1_000
_LONGEST_PROMPT = 100_000
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?P<fields>.*?)(?:(?P<end>^(?:---|\.\.\.)[ \t]*$)|\Z)", re.DOTALL | re.MULTILINE
)
_FIELD = re.compile(r"^([\w-]+)[ \t]*:[ \t]*(?:[|>][+-]?)?(.*(?:\n[ \t].*)*)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\$(ARGUMENTS\b|[1-9](?!\d))")


@dataclass(frozen=True)
class PromptFile:
    name: str
    description: str
    hint: str
    """The arguments it takes, as its author wrote them."""
    path: Path


def find_prompt_files(folder: Path, config_folder: Path) -> dict[str, PromptFile]:
    """Every custom command and skill, by lower-case name. A bad file is listed too, and fails when it is used."""
    return {name: _describe(name, *place) for name, place in sorted(_places(folder, config_folder).items())}


def expand_command(line: str, folder: Path, config_folder: Path) -> str:
    """The prompt that `/name arguments` stands for. Raises `BadInput` for an unknown name or a bad file."""
    name, arguments = [*line.strip().removeprefix("/").split(maxsplit=1), "", ""][:2]
    places = _places(folder, config_folder)
    if name.lower() not in places:
        hint = suggest(f"/{name}", (f"/{known}" for known in places))
        raise BadInput(f"There is no custom command or skill /{one_line(name, 60)}.{hint}")
    path, root = places[name.lower()]
    prompt = _fill(_load(path, root)[1], arguments)
    if len(prompt) > _LONGEST_PROMPT:
        raise BadInput(f"{path} makes a prompt over the limit of {_LONGEST_PROMPT:,} characters.")
    return f"{prompt}\n\nThis skill's files are in {path.parent}." if _is_skill(path.name) else prompt


def _places(folder: Path, config_folder: Path) -> dict[str, tuple[Path, Path | None]]:
    """Each name's file and the project it must stay in. The nearest to `folder` wins, and the user's own come last."""
    folders = folders_from_root(folder)
    tops: list[tuple[Path, bool, Path | None]] = [
        (each / name, name in _SKILL_FOLDERS, folders[0])
        for each in reversed(folders)
        for name in _COMMAND_FOLDERS + _SKILL_FOLDERS
    ]
    places: dict[str, tuple[Path, Path | None]] = {}
    for top, skills, root in [*tops, (config_folder / "commands", False, None)]:
        for path in _markdown_files(top, root):
            if _is_skill(path.name) == skills:
                name = path.parent.name if skills else ":".join(path.relative_to(top).with_suffix("").parts)
                places.setdefault(one_line(name).lower().replace(" ", "-"), (path, root))
    return places


def _markdown_files(top: Path, root: Path | None) -> Iterator[Path]:
    for parent, folders, names in islice(os.walk(top, followlinks=True), _MOST_FOLDERS):
        yield from (Path(parent, name) for name in sorted(names) if name.lower().endswith(".md") and name[0] != ".")
        too_deep = len(Path(parent).parts) - len(top.parts) >= 3
        stop = too_deep or any(map(_is_skill, names)) or (root and is_unsafe_link(Path(parent), root))
        folders[:] = [] if stop else sorted(name for name in folders if name[0] != ".")


def _is_skill(file_name: str) -> bool:
    return file_name.lower() == "skill.md"


def _describe(name: str, path: Path, root: Path | None) -> PromptFile:
    try:
        fields, body = _load(path, root)
    except BadInput as error:
        return PromptFile(name, one_line(str(error)), "", path)
    description = fields.get("description") or body.partition("\n")[0].lstrip("# ")
    return PromptFile(name, one_line(description), one_line(fields.get("argument-hint", ""), 60), path)


def _load(path: Path, root: Path | None) -> tuple[dict[str, str], str]:
    """The front matter's fields, and the prompt.

    The fields are only shown in a menu, and are often not valid YAML (`argument-hint: [pr] [priority]`), so each
    is taken as text.
    """
    text = read_prompt(path, root)
    fields = {}
    if front := _FRONT_MATTER.match(text):
        if not front["end"]:
            line = text.count("\n", 0, front.start("fields"))
            raise BadInput(f"{path}, line {line}: the front matter never ends. Close it with a line of ---.")
        for key, value in _FIELD.findall(front["fields"]):
            fields[key.lower().replace("_", "-")] = re.sub(r"\A([\"'])(.*)\1\Z", r"\2", " ".join(value.split()))
    start = front.end() if front else 0
    if not (body := text[start:].strip()):
        line = text.count("\n", 0, start) + 1
        raise BadInput(f"{path}, line {line}: the file ends with no prompt in it.")
    return fields, body


def _fill(template: str, arguments: str) -> str:
    """The highest `$N` takes the remaining arguments. With no placeholder, the arguments are appended."""
    used = _PLACEHOLDER.findall(template)
    if not used:
        return f"{template}\n\n{arguments}".rstrip()
    words = split_words(arguments)
    values = {str(number): word.text for number, word in enumerate(words, 1)}
    highest = max((int(name) for name in used if name.isdigit()), default=0)
    if 0 < highest < len(words):
        values[str(highest)] = as_typed(words[highest - 1 :])
    values["ARGUMENTS"] = arguments
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], ""), template)
