"""Building a host, and the window on it, from the command line's options."""

import importlib
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager

from mimo_tui.agent.llm.models import Model
from mimo_tui.agent.tools.base import Tool
from mimo_tui.base.clock import Clock
from mimo_tui.base.errors import BadInput
from mimo_tui.config.settings import Paths, Settings, current_folder, find_paths
from mimo_tui.conversations.conversation import Job
from mimo_tui.runs.core import Core
from mimo_tui.runs.host import Host
from mimo_tui.session.session import Session
from mimo_tui.store.presence import Role

_PATIENCE_AT_QUIT = 0.3


def open_core(options: Namespace, clock: Clock) -> Core:
    core = Core(find_paths(), clock, model=options.model, base_url=options.base_url)
    check_allowed(core.settings, core.paths)
    if options.model or options.base_url:
        core.catalog.default()
    return core


def check_allowed(settings: Settings, paths: Paths) -> None:
    _checked(settings.allow, f"{paths.config_file}: allow")


@contextmanager
def hosting(core: Core, role: Role) -> Iterator[Host]:
    """A host that has not been started, and is stopped on leaving."""
    host = Host(core, role, _tools)
    try:
        yield host
    finally:
        host.stop()


@contextmanager
def open_session(options: Namespace, clock: Clock, role: Role) -> Iterator[Session]:
    allow, folder = _checked(options.allow, "--allow"), current_folder()
    core = open_core(options, clock)
    try:
        saved = core.archive.latest(str(folder)) if options.latest else None
        saved = core.archive.find(options.resume) if options.resume else saved
        with hosting(core, role) as host, closing(Session(host, folder, allow, saved.id if saved else None)) as window:
            try:
                yield window
            finally:
                host.start_no_more()  # what began while the window closes would only be interrupted, or go unseen
    finally:
        core.close(_PATIENCE_AT_QUIT)


def warm_up(model: Model | None) -> None:
    """Load what the first turn needs, so that it does not wait for that. Connects to nothing."""
    if model:
        from mimo_tui.agent.llm import client

        for name in (
            "mimo_tui.session.chat",
            "mimo_tui.commands.tool",
            "mimo_tui.agent.prompts.mentions",
            "mimo_tui.agent.prompts.files",
        ):
            importlib.import_module(name)
        client.warm_up(model)


def _tools(host: Host, job: Job) -> list[Tool]:
    from mimo_tui.commands.tool import cron_tools

    return cron_tools(host, job)


def _checked(rules: tuple[str, ...], place: str) -> list[str]:
    if not rules:
        return []
    from mimo_tui.agent.permissions.rules import check_rule

    try:
        return [check_rule(rule) for rule in rules]
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None
