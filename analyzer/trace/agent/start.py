"""Sets the agent up in a new process."""

from __future__ import annotations

import os

from . import channel, databases, orms, services, spawning, stacks
from .hooks import watch_imports

PACKAGES = "packages"
"""The file that lists the installed packages which count as application code."""


def start(folder: str) -> None:
    with open(os.path.join(folder, PACKAGES), encoding="utf-8") as file:
        stacks.own_packages.update(file.read().split())
    channel.connect(folder)
    for part in (databases, orms, services):
        part.register()
    spawning.register(folder)
    watch_imports()
