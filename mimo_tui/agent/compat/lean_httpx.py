"""httpx without its own command line, which loads click, Rich and Pygments wherever click happens to be installed.

httpx does without that module if its import fails. The benchmark row "idle RSS" needs this.
"""

import sys

sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

import httpx  # noqa: E402

__all__ = ["httpx"]
