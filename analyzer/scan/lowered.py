"""Lowered modules in the cache.

A lowered module holds every literal of its source, including passwords, and caches get shared. So each entry is
encrypted ("sealed") with a key derived from the file's content: only someone who has the file can read its entry.
"""

import hmac
import os
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from typing import NamedTuple

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from analyzer import limits
from analyzer.scan.versions import lowering_version
from analyzer.sources.cache import Cache, digest
from analyzer.sources.pool import NO_FORK, Limited, explain_death
from analyzer.syntax import codec
from analyzer.syntax.errors import Unreadable
from analyzer.syntax.nodes import Module

_NONCE_SIZE = 12
_MODULE, _FAILURE = b"M", b"F"


class Lowered(NamedTuple):
    sealed: bytes
    packages: set[str]
    """The top-level names that the file imports."""


def entry_key(content_digest: str) -> str:
    return digest("lowered", lowering_version(), content_digest)


def store(cache: Cache, content: bytes, lowered: Lowered) -> None:
    cache.put(entry_key(digest(content)), lowered.sealed)


def submit(executor: Executor, contents: Sequence[bytes]) -> Future[list[Lowered]]:
    """Starts lowering a batch of files. A batch is small, so it gets the limits of a single file."""
    return executor.submit(Limited(_lower_all, limits.PARSE_SECONDS, limits.PARSE_MEGABYTES), contents)


def record_death(cache: Cache, content: bytes, error: BaseException) -> Unreadable:
    """Says why a file's parse ended its worker. Only a failure that the content alone explains is cached."""
    death = explain_death(error, limits.PARSE_SECONDS)
    failure = Unreadable(f"parsing it {death.cause}", 0, death.transient)
    if not failure.transient:
        store(cache, content, _failure(content, failure.reason, failure.line))
    return failure


def unseal(content: bytes, sealed: bytes) -> Module | Unreadable | None:
    """Decrypts a cache entry. Returns None if it is damaged."""
    try:
        plain = _cipher(content).decrypt(sealed[:_NONCE_SIZE], sealed[_NONCE_SIZE:], None)
        if plain.startswith(_MODULE):
            return codec.decode(plain[1:])
        return Unreadable(*msgspec.msgpack.decode(plain[1:], type=tuple[str, int]))
    except (InvalidTag, ValueError, msgspec.DecodeError):
        return None
    except RecursionError:
        return Unreadable("nested too deeply", 0)


def _lower_all(contents: Sequence[bytes]) -> list[Lowered]:
    return list(map(_lower, contents))


def _lower(content: bytes) -> Lowered:
    from analyzer.syntax.lower import lower

    try:
        module = lower(content)
        encoded = codec.encode(module)
    except Unreadable as error:
        return _failure(content, error.reason, error.line)
    except MemoryError:
        raise
    except Exception as error:
        return _failure(content, f"the parser failed with {type(error).__name__}", 0)
    packages = {each.module.partition(".")[0] for each in module.imports if not each.level}
    return Lowered(_seal(content, _MODULE + encoded), packages)


def _failure(content: bytes, reason: str, line: int) -> Lowered:
    return Lowered(_seal(content, _FAILURE + msgspec.msgpack.encode((reason, line))), set())


def _seal(content: bytes, plain: bytes) -> bytes:
    nonce = os.urandom(_NONCE_SIZE)
    with NO_FORK:
        return nonce + _cipher(content).encrypt(nonce, plain, None)


def _cipher(content: bytes) -> AESGCM:
    return AESGCM(hmac.digest(b"dfg-scan seal", content, "sha256"))
