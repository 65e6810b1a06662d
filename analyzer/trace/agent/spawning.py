"""Where a stack starts: in a framework, a test runner, or the thread, task or process that handed the work over."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import partial, wraps

from .hooks import after, hide_frame, replace
from .stacks import TESTS, Stack, stop_at, visit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .hooks import Function

_ORIGIN = "_dfg_origin"
_ENVIRONMENT = 7
"""The position of `env` among the arguments of `Popen._execute_child`."""


def python_path(folder: str, current: str) -> str:
    """An empty entry would put the working directory on the path."""
    entries = current.split(os.pathsep) if current else []
    return os.pathsep.join(entries if folder in entries else [folder, *entries])


def _keeping_agent(folder: str, execute_child: Function) -> Function:
    """A subprocess is traced even if it is given an environment of its own."""

    @wraps(execute_child)
    def execute(*args: Any, **kwargs: object) -> object:
        with suppress(Exception):
            given = os.environ if args[_ENVIRONMENT] is None else args[_ENVIRONMENT]
            environment = {os.fsdecode(name): value for name, value in given.items()}
            current = os.fsdecode(environment.get("PYTHONPATH", ""))
            if (path := python_path(folder, current)) != current:
                args = (*args[:_ENVIRONMENT], {**environment, "PYTHONPATH": path}, *args[_ENVIRONMENT + 1 :])
        try:
            return execute_child(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise

    return execute


def _note_work(frame: FrameType, result: object, work: object, *args: object) -> None:
    setattr(work, _ORIGIN, Stack(frame))


def _note_task(frame: FrameType, task: object, *args: object) -> None:
    setattr(task, _ORIGIN, Stack(frame))


def _in_work(stack: Stack, frame: FrameType) -> None:
    stack.continue_with(getattr(frame.f_locals.get("self"), _ORIGIN, None))


def _in_task(stack: Stack, frame: FrameType) -> None:
    stack.continue_with(getattr(sys.modules["asyncio"].current_task(), _ORIGIN, None))


def _handing_over(execute: Function) -> Function:
    """aiosqlite runs each call in a thread of its own."""

    @wraps(execute)
    async def hand_over(connection: object, function: Function, *args: object, **kwargs: object) -> object:
        try:
            return await execute(connection, partial(_take_over, Stack(sys._getframe(1)), function), *args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise

    return hand_over


def _take_over(origin: Stack, function: Function, /, *args: object, **kwargs: object) -> object:
    try:
        return function(*args, **kwargs)
    except BaseException as error:
        hide_frame(error)
        raise


def register(folder: str) -> None:
    replace("subprocess", "Popen._execute_child", partial(_keeping_agent, folder))
    after("concurrent.futures.thread", "_WorkItem.__init__", _note_work)
    visit("concurrent.futures.thread", "run", _in_work)
    after("asyncio.base_events", "BaseEventLoop.create_task", _note_task)
    visit("asyncio.events", "_run", _in_task)
    replace("aiosqlite.core", "Connection._execute", _handing_over)
    visit(__name__, "_take_over", lambda stack, frame: stack.continue_with(frame.f_locals["origin"]))

    stop_at("unittest.case", "run", TESTS)
    stop_at("unittest.suite", "run", TESTS)
    stop_at("_pytest.runner", "from_call", TESTS)
    stop_at("django.test.runner", "run_tests _init_worker", TESTS)
    stop_at("django.core.handlers.exception", "inner", "django")
    stop_at("django.core.management", "execute", "django")
    stop_at("flask.app", "wsgi_app", "flask")
    stop_at("starlette.applications", "__call__", "starlette")
    stop_at("celery.app.trace", "trace_task", "celery")
    stop_at("alembic.runtime.migration", "run_migrations", "alembic")
