"""The task names inside Celery's and RQ's Redis traffic. Pickles are only scanned, never loaded."""

import json
import pickletools
import re
import zlib
from base64 import b64decode
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from analyzer import limits
from analyzer.logs.json_stream import text_at
from analyzer.masking.logged import mask_name

PRIORITY_MARK = "\x06\x16"
"""Celery keeps a queue's other priorities in lists called `queue`, this, and a digit."""

_BOOKKEEPING = re.compile(
    rf"{PRIORITY_MARK}|_kombu\.|\.pidbox|celeryev|celery-task(?:set)?-meta-|chord-unlock-"
    r"|^unacked$|unacked_(?:index|mutex)$|^rq:"
)
_TASK_NAME = re.compile(r"[\w.:/<> -]{1,200}")


class Message(NamedTuple):
    task: str
    queue: str
    tag: str
    redelivered: bool


def is_bookkeeping(key: str) -> bool:
    """Whether the key is Celery's or RQ's own, and so no flow of the application."""
    return _BOOKKEEPING.search(key) is not None


def celery_message(text: object) -> Message | None:
    """The task in a Kombu envelope, alone or in the list that the `unacked` hash keeps."""
    if not isinstance(text, str) or not text.startswith(("{", "[{")) or '"delivery_tag"' not in text:
        return None
    envelope = _json(text.encode("latin-1", "replace"))
    envelope = envelope[0] if isinstance(envelope, list) else envelope
    task = text_at(envelope, "headers.task") or _task_in_body(text_at(envelope, "body"))
    if not task:
        return None
    redelivered = text_at(envelope, "headers.redelivered", "properties.delivery_info.redelivered") == "True"
    queue = mask_name(text_at(envelope, "properties.delivery_info.routing_key"))
    return Message(_checked(task), queue, text_at(envelope, "properties.delivery_tag"), redelivered)


def rq_function(data: str, description: str) -> str:
    """From a job's `data`, `(function, instance, args, kwargs)`; else from its description, if that is a call."""
    unpacked = _unpack(data.encode("latin-1", "replace"))
    call = _json(unpacked)
    name, *owner = call[:1] if isinstance(call, list) and call else list(islice(_pickled_strings(unpacked), 3)) or [""]
    # A method is stored by its bare name, followed by the module and class of its instance.
    name = name if "." in str(name) else ".".join([*owner, str(name)])
    described = re.match(r"(\w+(?:\.\w+)+)\(", description)
    return _checked(str(name)) if name else described[1] if described else ""


def _task_in_body(body: str) -> str:
    """Protocol 1 names the task in the body."""
    try:
        unpacked = _unpack(b64decode(body))
    except ValueError:
        return ""
    if isinstance(fields := _json(unpacked), dict):
        return text_at(fields, "task") if "id" in fields else ""
    strings = _pickled_strings(unpacked)
    return next(strings, "") if "task" in strings else ""


def _checked(name: str) -> str:
    return name if _TASK_NAME.fullmatch(name) else "?"


def _json(data: bytes) -> object:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def _unpack(data: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(data, limits.TASK_MESSAGE_BYTES)
    except zlib.error:
        return data


def _pickled_strings(data: bytes) -> Iterator[str]:
    if not data.startswith(b"\x80"):
        return
    try:
        for opcode, value, _ in islice(pickletools.genops(data), limits.TASK_MESSAGE_OPCODES):
            if "UNICODE" in opcode.name or "STRING" in opcode.name:
                yield str(value)
    except ValueError:
        return
