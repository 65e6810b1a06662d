"""oslo.config and Everett, whose options are declared in one place and read by name in another."""

from collections import defaultdict

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    EMPTY,
    NONE,
    Arguments,
    Class,
    Const,
    External,
    Handle,
    Member,
    Value,
    class_behind,
    handle,
    literal,
    options,
)
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.settings.catalog import SettingCatalog, as_default, each_name

_OSLO = "settings.oslo"
_EVERETT = "settings.everett"
_OPTION = "settings.option"
_REGISTERS = ("register_opt", "register_opts", "register_cli_opt", "register_cli_opts")
_CONF = External("oslo_config.cfg.CONF")
_TEXT_OPTIONS = frozenset(f"oslo_config.cfg.{kind}Opt" for kind in ("Str", "URI", "List", "MultiStr", "HostAddress"))


class DeclaredOptions(Library):
    waits_for_import = True

    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog
        self._defaults: dict[str, dict[str, Value]] = defaultdict(dict)
        """For each group, the default of each of its options. The group without a name has the top-level ones."""
        self._has_searched = False

    def knows(self, package: str) -> bool:
        return package in ("oslo_config", "everett")

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            return self._call_named(frame, callee.name, arguments)
        if type(callee) is Handle and callee.kind == _EVERETT:
            return self._read_everett(frame, callee, arguments)
        if type(callee) is Member and callee.name in _REGISTERS:
            return self._register(frame, arguments)
        if type(callee) is not Member or type(held := callee.receiver) is not Handle:
            return None
        if held.kind == _EVERETT and callee.name == "with_options":
            cls = class_behind(arguments.get(0, "component") or NONE)
            return handle(_EVERETT, {**dict(held.fields), "component": Class(cls)}) if cls else held
        if held.kind == _EVERETT and callee.name == "with_namespace":
            prefix = concat([held.get("prefix") or EMPTY, arguments.get(0, "namespace") or EMPTY, "_"])
            return handle(_EVERETT, {**dict(held.fields), "prefix": prefix})
        return None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if receiver == _CONF:
            receiver = handle(_OSLO)
        if type(receiver) is not Handle or receiver.kind != _OSLO:
            return None
        if name in _REGISTERS:
            return Member(receiver, name)
        if not self._has_searched:
            self._has_searched = True
            self.world.run_mentions("register_opt")
        group = literal(receiver.get("group")) or ""
        if not group and name in self._defaults:
            return handle(_OSLO, {"group": Const(name)})
        if name not in self._defaults.get(group, ()):
            return None
        return self._catalog.variable(
            frame.module, f"{group}.{name}".lstrip("."), as_default(self._defaults[group][name])
        )

    def _call_named(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        if name in _TEXT_OPTIONS:
            return handle(
                _OPTION, {"name": given.get(0, "name") or NONE, "default": given.get(None, "default") or NONE}
            )
        if name == "oslo_config.cfg.OptGroup":
            return given.get(0, "name")
        if name == "oslo_config.cfg.ConfigOpts":
            return handle(_OSLO)
        if name == "everett.manager.Option":
            default, parser = given.get(0, "default") or NONE, given.get(3, "parser")
            if parser == External("everett.manager.parse_class") and (dotted := literal(default)):
                return handle(_OPTION, {"class": Const(dotted)})
            return handle(_OPTION, {"default": default})
        return handle(_EVERETT) if name.startswith("everett.manager.ConfigManager") else None

    def _register(self, frame: Frame, given: Arguments) -> Value:
        listed, group = given.get(0, "opts", "opt") or NONE, literal(given.get(1, "group")) or ""
        for option in options(listed if type(listed) is Handle else frame.element(listed)):
            if type(option) is Handle and (name := literal(option.get("name"))):
                self._defaults["" if group == "DEFAULT" else group][name.replace("-", "_")] = option.need("default")
        return NONE

    def _read_everett(self, frame: Frame, manager: Handle, given: Arguments) -> Value:
        key, namespace = given.find(0, "key") or NONE, given.get(1, "namespace")
        component = manager.get("component")
        declared = _declared(component.info, literal(key) or "") if type(component) is Class else None
        if declared and (dotted := literal(declared.get("class"))):
            return self.world.resolve(dotted, frame.module)
        default = given.get(2, "default") or (declared and declared.get("default"))
        name = concat([manager.get("prefix") or EMPTY, concat([namespace, "_"]) if namespace else EMPTY, key])
        return each_name(
            frame, name, default, lambda each: self._catalog.variable(frame.module, each.upper(), as_default(default))
        )


def _declared(component: ClassInfo, key: str) -> Handle | None:
    """An option in the `Config` class of a component or of its bases."""
    inner = (cls.members.get("Config") for cls in component.mro)
    found = next(filter(None, (each.info.member(key) for each in inner if type(each) is Class)), None)
    return found if type(found) is Handle else None
