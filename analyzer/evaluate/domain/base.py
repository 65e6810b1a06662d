"""The base of all abstract values, and the one kind of value that a definition has to tell from the others."""

from msgspec import Struct

from analyzer.evaluate.domain.parameters import NO_PARAMETERS, ParamSet


class Value(Struct, frozen=True, kw_only=True, cache_hash=True, gc=False):
    deps: ParamSet = NO_PARAMETERS
    """The parameters of the running function through which callers could make this value more precise."""


class External(Value, frozen=True):
    """A dotted name in a package that was not scanned, as it was imported: `package.client`, `builtins.open`."""

    name: str
