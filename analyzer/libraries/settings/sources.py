"""Classes, modules and dictionaries that hold settings."""

import re

from analyzer.evaluate.domain.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.domain.values import Const, Setting, Text, Value, options
from analyzer.program.stages import Stage, stage_of

_SETTINGS_PATH = re.compile(r"(?:^|[/_])(?:settings?|configs?|conf|configurations?)(?:_\w+)?(?:/[^/]+)?\.py$")


def is_settings_module(module: ModuleInfo) -> bool:
    return _SETTINGS_PATH.search(module.path) is not None


def stage_of_module(module: ModuleInfo) -> Stage:
    """Told from the file and its folder: those further up are named after the project."""
    own = stage_of(module.path.removesuffix("/__init__.py").rpartition("/")[2])
    return Stage.TEST if re.search(r"(?:^|/)tests?/", module.path) else own


def stage_of_class(cls: ClassInfo) -> Stage:
    own, around = stage_of(cls.name), stage_of_module(cls.module)
    return around if own is Stage.ANY or around is Stage.TEST else own


def is_text(value: Value) -> bool:
    return any(
        type(option) in (Text, Setting) or (type(option) is Const and type(option.value) is str)
        for option in options(value)
    )
