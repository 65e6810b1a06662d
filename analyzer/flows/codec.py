"""The model as JSON for output, and as MessagePack for the cache. `Resource` and `CodeNode` travel as plain text."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    raise NotImplementedError(f"cannot encode a {type(value).__name__}")


def _from_text(kind: Any, text: object) -> Any:
    if not isinstance(text, str):
        raise TypeError(f"Expected `str`, got `{type(text).__name__}`")
    return _shared(kind, text)


@lru_cache(maxsize=1 << 14)
def _shared(kind: Callable[[str], T], text: str) -> T:
    """One object for equal names."""
    return kind(text)


def _encode(encode: Callable[..., bytes], value: object) -> bytes:
    try:
        return encode(value, enc_hook=_as_text)
    except UnicodeEncodeError:
        return encode(_encodable(msgspec.to_builtins(value, builtin_types=(bytes, datetime), enc_hook=_as_text)))


def _encodable(value: object) -> object:
    """An escape in a scanned file can give half a surrogate pair, which UTF-8 cannot hold. It becomes a space."""
    if isinstance(value, str):
        return re.sub("[\ud800-\udfff]", " ", value)
    if isinstance(value, dict):
        return {_encodable(key): _encodable(each) for key, each in value.items()}
    return tuple(map(_encodable, value)) if isinstance(value, list | tuple) else value


def to_json(value: object, *, indent: bool = False) -> str:
    encoded = _encode(msgspec.json.encode, value)
    return (msgspec.json.format(encoded) if indent else encoded).decode()


def pack(value: object) -> bytes:
    return _encode(msgspec.msgpack.encode, value)


def unpack(data: bytes, shape: type[T]) -> T:
    """Raises msgspec.DecodeError for damaged data."""
    return msgspec.msgpack.decode(data, type=shape, dec_hook=_from_text)


def convert(value: object, shape: type[T]) -> T:
    """Builds a record from text fields. Raises msgspec.ValidationError."""
    return msgspec.convert(value, shape, strict=False, dec_hook=_from_text)
