"""Configuration classes, pydantic's among them. A class for each stage makes one setting with several values."""

import re
from collections.abc import Iterator

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Class, Instance, Value, literal
from analyzer.evaluate.library import SCANNED, Frame, Library
from analyzer.libraries.settings import pydantic_fields
from analyzer.libraries.settings.catalog import SettingCatalog, Staged
from analyzer.libraries.settings.sources import is_settings_module, is_text, stage_of_class
from analyzer.program.stages import Stage

_NAMED_AS_SETTINGS = re.compile(r"(?:Config|Configuration|Settings)$")


class ConfigurationClasses(Library):
    subjects = (SCANNED,)

    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog

    def knows(self, package: str) -> bool:
        return package == "pydantic_settings"

    def claims(self, cls: ClassInfo) -> bool:
        return pydantic_fields.reads_environment(cls) or _holds_constants(cls)

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        cls = receiver.cls if type(receiver) is Instance else receiver.info if type(receiver) is Class else None
        if cls is None:
            return None
        if pydantic_fields.reads_environment(cls):
            return self._field(receiver, cls, name) if pydantic_fields.is_field(cls, name) else None
        return self._constant(cls, name) if name.isupper() and _holds_constants(cls) else None

    def _constant(self, cls: ClassInfo, name: str) -> Value | None:
        variants = _variants(cls)
        if any(name in each.assigners for variant in variants for each in variant.mro):
            return None
        values = [(stage_of_class(each), value) for each in variants if (value := each.member(name)) is not None]
        if not any(is_text(value) for _, value in values) or (len(variants) == 1 and cls.subclasses):
            return None
        return self._catalog.constant(cls.module, name, values)

    def _field(self, receiver: Value, cls: ClassInfo, name: str) -> Value | None:
        if type(receiver) is Instance:
            given = dict(receiver.fields).get(name) or (receiver.arguments and receiver.arguments.get(None, name))
            if given:
                return given
        field = pydantic_fields.field(self.world, cls, name)
        if field.model is not None:
            return self._section(cls, field.model, field.variables[0], 1)
        defaults: list[Staged] = []
        for variant in _variants(cls):
            if (default := pydantic_fields.field(self.world, variant, name).default) is not None:
                defaults.append((stage_of_class(variant), default))
        return self._variable(cls, field.variables, defaults)

    def _variable(self, cls: ClassInfo, names: list[str], defaults: list[Staged]) -> Value:
        others = [(Stage.ANY, self._catalog.variable(cls.module, other)) for other in names[1:]]
        return self._catalog.variable(cls.module, names[0], [*others, *defaults])

    def _section(self, owner: ClassInfo, model: ClassInfo, variable: str, depth: int) -> Value:
        """A model inside the settings, filled from variables such as `QUEUE__NAME`."""
        delimiter = literal(pydantic_fields.option(self.world, owner, "env_nested_delimiter"))
        if pydantic_fields.reads_environment(model) and not delimiter:
            return Instance(model)
        return Instance(model, None, tuple(self._entries(owner, model, variable + (delimiter or "__"), depth)))

    def _entries(self, owner: ClassInfo, model: ClassInfo, prefix: str, depth: int) -> Iterator[tuple[str, Value]]:
        for name in dict.fromkeys(name for each in model.mro for name in each.annotations):
            field = pydantic_fields.field(self.world, model, name)
            if field.model is None:
                own = field.variables if pydantic_fields.reads_environment(model) else []
                defaults = [] if field.default is None else [(Stage.ANY, field.default)]
                yield name, self._variable(owner, [prefix + name.upper(), *own], defaults)
            elif depth < limits.SETTINGS_MODEL_NESTING:
                yield name, self._section(owner, field.model, prefix + name.upper(), depth + 1)


def _holds_constants(cls: ClassInfo) -> bool:
    if cls.is_enum or not any(name.isupper() for each in cls.mro for name in each.members):
        return False
    if any(_NAMED_AS_SETTINGS.search(each.name) for each in cls.mro):
        return True
    return is_settings_module(cls.module) and stage_of_class(cls) is not Stage.ANY


def _variants(cls: ClassInfo) -> list[ClassInfo]:
    """The classes that stand for it in other stages: `Config`, `ProductionConfig` and `TestConfig` are one family."""
    base = next((each for each in cls.mro if stage_of_class(each) is Stage.ANY), None)
    if base is None:
        namesakes = [each for each in cls.module.classes if _holds_constants(each) or each is cls]
        return [each for each in namesakes if stage_of_class(each) is not Stage.ANY] or [cls]
    family = [base]
    for member in family:
        family += [each for each in member.subclasses if stage_of_class(each) is not Stage.ANY and each not in family]
    return family
