"""Command-line options of argparse, click and Typer. One with a default is a setting that has this value."""

from collections import defaultdict

from analyzer.evaluate.domain.definitions import Function, ModuleInfo
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Const,
    External,
    Handle,
    Member,
    Setting,
    Value,
    arguments,
    handle,
    literal,
    sequence,
    union,
)
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.settings.catalog import SettingCatalog, as_default
from analyzer.libraries.settings.sources import is_text
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word

_PARSER = "settings.parser"
_PARSED = "settings.parsed"
_PARSERS = frozenset({"argparse.ArgumentParser", "configargparse.ArgumentParser", "configargparse.ArgParser"})
_PARTS = frozenset({"add_argument_group", "add_mutually_exclusive_group", "add_subparsers", "add_parser"})
_TYPER = frozenset({"typer.Option", "typer.Argument"})


class CommandOptions(Library):
    subjects = (*_PARSERS, _PARSER, _PARSED)

    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog
        self._declared: dict[tuple[Value | None, str], dict[Value, None]] = defaultdict(dict)

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and callee.name in _PARSERS:
            return handle(_PARSER, {"parser": Const(f"{frame.module.id}:{frame.line}")})
        if type(callee) is not Member or type(parser := callee.receiver) is not Handle or parser.kind != _PARSER:
            return None
        if callee.name == "add_argument" and (flag := _flag(arguments)):
            name = literal(arguments.get(None, "dest")) or _identifier(flag)
            self._declared[parser.get("parser"), name][self._value(frame.module, flag, arguments) or RUN_TIME] = None
        if callee.name in ("parse_args", "parse_known_args"):
            parsed = Handle(_PARSED, parser.fields)
            return parsed if callee.name == "parse_args" else sequence([parsed, RUN_TIME])
        return parser if callee.name in _PARTS else None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is not Handle or receiver.kind != _PARSED:
            return None
        return union(self._declared.get((receiver.get("parser"), name), ()))

    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        if type(receiver) is not Handle or receiver.kind != _PARSED:
            return None
        self._declared[receiver.get("parser"), name][RUN_TIME if value.deps else value] = None
        return receiver

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        default = parameter.default
        if type(default) is nodes.Call and last_word(default.func) in ("Option", "Argument"):
            callee = frame.evaluate(default.func)
            if type(callee) is External and callee.name in _TYPER:
                flag = "--" + parameter.name.replace("_", "-")
                given = _evaluated(frame, default)
                return self._value(function.module, flag, given, given.get(0))
        for decorator in function.node.decorators:
            if type(call := decorator.value) is nodes.Call and last_word(call.func) in ("option", "argument"):
                flags = [str(each.value) for each in call.args if type(each) is nodes.Literal]
                if parameter.name in map(_identifier, flags):
                    return self._value(function.module, max(flags, key=len), _evaluated(frame, call))
        return None

    def _value(self, module: ModuleInfo, flag: str, given: Arguments, first: Value | None = None) -> Value | None:
        """None for an option of which nothing is known but what the user will type."""
        default = given.get(None, "default") or first or NONE
        if variable := literal(given.get(None, "envvar", "env_var")):
            return self._catalog.variable(module, variable, as_default(default))
        if type(default) is Setting:
            return default
        if default.deps or not is_text(default) or literal(default) == "":
            return None
        return self._catalog.setting(self._catalog.scope(module), flag, as_default(default))


def _flag(given: Arguments) -> str | None:
    """The first long spelling, which argparse names an option after."""
    flags = [flag for each in given.positional if (flag := literal(each))]
    return next((flag for flag in flags if flag.startswith("--")), next(iter(flags), None))


def _identifier(flag: str) -> str:
    return flag.lstrip("-").replace("-", "_")


def _evaluated(frame: Frame, call: nodes.Call) -> Arguments:
    keywords = {each.name: frame.evaluate(each.value) for each in call.keywords if each.name in ("default", "envvar")}
    return arguments(map(frame.evaluate, call.args[:1]), {name: value for name, value in keywords.items() if name})
