"""Python runs this as it starts, because its folder leads PYTHONPATH. It starts the agent, then steps aside."""

import os
import sys


def _start():  # type: ignore[no-untyped-def]  # Any Python must be able to parse this file.
    folder = os.path.dirname(__file__)
    if sys.version_info >= (3, 8):  # noqa: UP036
        __import__("_dfg_agent.start", fromlist=["start"]).start(folder)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
        sys.modules["sitecustomize"] = this


_start()  # type: ignore[no-untyped-call]
