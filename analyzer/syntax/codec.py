"""A lowered module as bytes, for the cache and for passing between processes."""

from msgspec import msgpack

from analyzer.syntax.nodes import Module

_DECODER = msgpack.Decoder(Module)


def encode(module: Module) -> bytes:
    return msgpack.encode(module)


def decode(data: bytes) -> Module:
    """Raises `msgspec.DecodeError` for bytes that are no module. Decoding runs no code."""
    return _DECODER.decode(data)
