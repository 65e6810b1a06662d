"""Settings that name a resource, read through code that is not known but is named like a configuration.

get_config("PAID_TOPIC", default="paid")
self.config.get("storage", "bucket")
"""

import re

from analyzer.evaluate.domain.values import (
    Arguments,
    External,
    Map,
    Member,
    Param,
    Unknown,
    Value,
    depending,
    literal,
    options,
)
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.settings.catalog import SettingCatalog, as_default
from analyzer.program.configuration_keys import NAMES_RESOURCE

_CONFIGURATION = re.compile(r"(?:^|[._])(?:config|configuration|conf|cfg|settings?|env|getenv)$", re.IGNORECASE)
_GETTERS = frozenset({"get", "get_str", "get_string", "getstr", "get_value", "__call__"})
_ATTRIBUTE_DICTIONARIES = frozenset(
    "munch.munchify munch.Munch munch.Munch.fromDict box.Box addict.Dict dotmap.DotMap easydict.EasyDict "
    "attrdict.AttrDict omegaconf.OmegaConf.create".split()
)
_WITH_DEFAULT = frozenset({"traitlets.Unicode", "configurations.values.Value", "configurations.values.URLValue"})
"""Declarations of a setting, whose first argument is its default."""


class UnknownReaders(Library):
    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if type(receiver) is External and (dotted := f"{receiver.name}.{method}") in _WITH_DEFAULT:
            return arguments.get(0, "default", "default_value")
        if type(receiver) is External and dotted in _ATTRIBUTE_DICTIONARIES:
            held = arguments.get(0)
            return held if held and any(type(each) is Map for each in options(held)) else None
        key = literal(arguments.positional[0]) if arguments.positional else None
        if key is None or not _is_reader(receiver, method):
            return None
        default = arguments.get(1, "default", "fallback")
        if not NAMES_RESOURCE.search(key):
            key, default = f"{key}.{literal(arguments.get(1))}", arguments.get(2, "default", "fallback")
        if not NAMES_RESOURCE.search(key) or (default and default.deps):
            return None
        setting = self._catalog.variable(frame.module, key, as_default(default))
        # The callers may still pass the real configuration.
        return depending(setting, receiver.deps, key) if setting.options else None


def _is_reader(receiver: Value, method: str) -> bool:
    if method not in _GETTERS:
        return type(receiver) in (External, Unknown) and bool(_CONFIGURATION.search(method))
    if type(receiver) is Param or type(receiver) is Member or type(receiver) is External:
        return bool(_CONFIGURATION.search(receiver.name))
    return type(receiver) is Unknown and bool(re.search("config|setting", receiver.origin, re.IGNORECASE))
