import subprocess
import sys
from pathlib import Path

import httpx


def test_httpx_still_keeps_its_command_line_in_the_module_that_is_blocked():
    assert Path(httpx.__file__).with_name("_main.py").exists()


def test_neither_kind_of_request_loads_that_command_line():
    for module in ("llm.transport", "tools.download"):
        code = f"import sys, mimo_tui.agent.{module}; print({{'httpx', 'click', 'rich'}} & set(sys.modules))"
        assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "{'httpx'}"
