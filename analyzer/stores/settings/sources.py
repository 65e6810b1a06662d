"""Classes, modules and dictionaries that hold settings."""

import re

from analyzer.evaluate.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.library import Frame, World
from analyzer.evaluate.values import Class, Instance, Map, ModuleRef, Value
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


def stage_of_source(source: Value) -> Stage:
    if type(source) is ModuleRef:
        return stage_of_module(source.info)
    if type(source) is Class:
        return stage_of_class(source.info)
    return stage_of_class(source.cls) if type(source) is Instance else Stage.ANY


def value_in(world: World, frame: Frame, source: Value, name: str) -> Value | None:
    if type(source) is Map:
        return source.get(name)
    if type(source) is ModuleRef:
        return world.lookup(source.info, name)
    if type(source) is Class:
        return source.info.member(name)
    if type(source) is Instance:
        declared = any(name in cls.annotations for cls in source.cls.mro)
        return frame.attribute(source, name) if declared else frame.plain_attribute(source, name)
    return None
