"""The builtins and the parts of the standard library that pass names and functions along."""

from __future__ import annotations

import inspect
import posixpath
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from analyzer import limits
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    RUN_TIME,
    TYPE_VARIABLE,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Member,
    ModuleRef,
    Param,
    Partial,
    Seq,
    Unknown,
    Value,
    arguments,
    derived,
    each_option,
    handle,
    literal,
    past_limit,
    sequence,
)
from analyzer.evaluate.python import (
    attributes,
    calls,
    classes,
    collections,
    dynamic,
    expressions,
    functional,
    iteration,
    paths,
    reflection,
    strings,
)
from analyzer.evaluate.python.function_table import Builtin, entries
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

KIND_PREFIX = "python."

_MAPPERS = frozenset({"map", "imap", "imap_unordered", "starmap"})


def call_runner(run: Run, name: str, given: Arguments) -> Value | None:
    """A call that hands a function and its arguments, or a context manager, to something that will run it."""
    runner = run.world.idioms.runners.get(name)
    if runner is not None and len(given.positional) > runner.position:
        function, *rest = given.positional[runner.position :]
        rest = [RUN_TIME, *rest] if runner.adds_argument else rest
        passed = arguments(rest, dict(given.keywords), given.more_positional, given.more_keywords)
        return calls.call(run, function, passed)
    if name in _MAPPERS and len(given.positional) > 1 and _is_function(given.positional[0]):
        return iteration.call_map(run, given, spread=name == "starmap")
    if name in ("enter_context", "enter_async_context") and len(given.positional) == 1:
        return calls.enter(run, given.positional[0])
    at = 1 if name == "Timer" else 0
    if name in run.world.idioms.starters and (target := given.get(None, "target", "function", "func") or given.get(at)):
        listed = given.get(None, "args") or (given.get(at + 1) if name in ("apply", "Timer") else None)
        named = collections.as_mapping(run, given.get(None, "kwargs", "kwds") or Map(()))
        keywords = {key: value for held, value in named.entries if (key := literal(held))}
        if listed is not None or keywords:
            calls.call(run, target, iteration.as_arguments(run, listed or Seq(()), keywords))
            return RUN_TIME
    return None


def _is_function(value: Value) -> bool:
    return type(value) in (Func, Partial, External) or functional.is_clients_method(value)


def _at_exit(run: Run, given: Arguments) -> Value | None:
    if len(given.values()) < 2 or not given.positional:
        return None
    calls.call(run, given.positional[0], arguments(given.positional[1:], dict(given.keywords)))
    return given.positional[0]


def _argument(position: int) -> Builtin:
    return lambda run, given: given.get(position)


def _str(run: Run, given: Arguments) -> Value:
    if not given.positional:
        return Const("")
    value = expressions.as_text(run, given.positional[0])
    return concat([value]) if type(value) is Const else value


def global_named(run: Run, namespace: Handle, name: Value) -> Value:
    """An item of `globals()`."""
    return reflection.call_getattr(run, arguments([namespace.need("module"), name])) or RUN_TIME


def _partial(run: Run, given: Arguments) -> Value | None:
    if not given.positional:
        return None
    rest = arguments(given.positional[1:], dict(given.keywords), given.more_positional, given.more_keywords)
    return Partial(given.positional[0], rest, deps=given.deps)


def _cast(run: Run, given: Arguments) -> Value | None:
    if len(given.positional) != 2:
        return None
    wanted, value = given.positional
    if type(wanted) is External and type(value) in (Param, Unknown, Member):
        return run.world.hooks.annotated(wanted.name, [], value.deps) or value
    is_vague = type(value) not in (Instance, Handle, Class) and type(wanted) is Class
    return Instance(wanted.info, deps=value.deps) if is_vague and type(wanted) is Class else value


def _field_default(run: Run, given: Arguments) -> Value:
    factory = given.get(None, "default_factory", "factory")
    return calls.call(run, factory, NO_ARGUMENTS) if factory else given.get(None, "default") or RUN_TIME


def _replace(run: Run, given: Arguments) -> Value | None:
    original = given.get(0)
    if type(original) is not Instance:
        return original
    return replace(original, fields=given.keywords + original.fields, deps=given.deps)


def _package_folder(run: Run, package: Value | None) -> Value:
    name = literal(package)
    module = run.world.resolve(name, run.module) if name else package
    if type(module) is not ModuleRef:
        return RUN_TIME
    path = paths.file_of(module.info)
    return Const(posixpath.dirname(path) if path.endswith(".py") else path)


def _resource_path(run: Run, given: Arguments) -> Value:
    return paths.join([_package_folder(run, given.get(0)), *given.positional[1:2]])


def _on_text(change: Callable[[str], str]) -> Builtin:
    def apply(value: Value) -> Value:
        text = literal(value)
        return value if text is None else Const(change(text))

    return lambda run, given: each_option(given.positional[0], apply) if given.positional else None


def _gather(run: Run, given: Arguments) -> Value:
    def awaited(each: Value) -> Value:
        return (run.world.hooks.awaited(run, each) if type(each) is Handle else None) or each

    return sequence([each_option(each, awaited) for each in given.values()], given.more_positional is None)


def _regex(method: str) -> Builtin:
    def apply(run: Run, given: Arguments) -> Value:
        texts = [literal(each) for each in given.positional]
        known = [text for text in texts if text is not None]
        if method == "sub" and len(texts) == 3 and texts[2] is None and texts[0] == r"\s+":
            return given.positional[2]
        replacement = given.get(1) if method == "sub" else None
        if type(replacement) is Func and len(known) == 2:
            known.insert(1, "")
        if len(known) != (3 if method == "sub" else 2) or len(known) < len(texts) or given.keywords:
            return derived(*given.positional)
        if method == "sub" and len(known[-1]) > limits.REGEX_TEXT_LENGTH and known[0] == r"\s+":
            return given.positional[2]
        # Scanned code supplies the pattern: keep to ones that cannot backtrack for long.
        if len(known[-1]) > limits.REGEX_TEXT_LENGTH:
            return past_limit("REGEX_TEXT_LENGTH", "it comes from a regular expression on a long text")
        if len(re.findall("[*+{]", known[0])) > limits.REGEX_REPEATS:
            return past_limit("REGEX_REPEATS", "it comes from a regular expression with many repetitions")
        if re.search(r"\)[*+{]", known[0]):
            return RUN_TIME
        try:
            if type(replacement) is Func:
                return _replaced(run, re.compile(known[0]), replacement, known[2])
            result = getattr(re, method)(*known)
        except (re.error, IndexError):
            return RUN_TIME
        return Const(result) if method == "sub" else sequence(Const(each) for each in result if isinstance(each, str))

    return apply


def _replaced(run: Run, expression: re.Pattern[str], replacement: Func, text: str) -> Value:
    """`re.sub` with a function. A match is the tuple of its groups."""
    pieces: list[str | Value] = []
    position = 0
    for match in expression.finditer(text):
        groups = sequence(map(Const, (match[0], *match.groups())))
        pieces += text[position : match.start()], calls.call(run, replacement, arguments([groups]))
        position = match.end()
    return concat([*pieces, text[position:]])


def _named_tuple(run: Run, given: Arguments) -> Value:
    declared = given.get(1, "field_names") or RUN_TIME
    text = literal(declared)
    names = text.replace(",", " ").split() if text else map(literal, collections.items_of(run, declared)[0])
    made = classes.make(run, given.get(0, "typename") or RUN_TIME, sequence([collections.NAMED_TUPLE]), Map(()))
    if type(made) is Class:
        made.info.annotations.update((name, nodes.Opaque([])) for name in names if name)
    return made


def _maker(kind: str, *names: str) -> Builtin:
    return lambda run, given: handle(kind, dict(zip(names, given.positional, strict=False)))


def call_handle(run: Run, callee: Handle, given: Arguments) -> Value:
    first = given.get(0)
    if callee.kind == "python.wraps" and first is not None:
        wrapped = callee.need("wrapped")
        return replace(first, wrapped=wrapped, deps=first.deps | wrapped.deps) if type(first) is Func else first
    return first if type(first) is Func else derived(callee)


def call_method(run: Run, receiver: Handle, method: str, given: Arguments) -> Value:
    if receiver.kind == paths.FILE and method in ("read", "readlines"):
        text = paths.content(run, receiver.need("path"))
        return text if method == "read" else sequence([text])
    if receiver.kind == dynamic.GLOBALS and method in ("get", "values", "items"):
        return global_named(run, receiver, given.get(0) or RUN_TIME)
    if receiver.kind == "python.template" and method in ("substitute", "safe_substitute"):
        return strings.substitute(run, receiver.need("text"), given)
    if receiver.kind == "python.regex" and method in ("sub", "split", "findall"):
        return _regex(method)(run, arguments([receiver.need("pattern"), *given.positional])) or RUN_TIME
    return derived(receiver)


FUNCTIONS: dict[str, Builtin] = {
    **functional.FUNCTIONS,
    **iteration.FUNCTIONS,
    **reflection.FUNCTIONS,
    **entries("builtins.str builtins.format builtins.bytes os.fspath", _str),
    **entries(
        "builtins.dict collections.OrderedDict types.SimpleNamespace argparse.Namespace",
        lambda run, given: collections.updated(run, Map(()), given),
    ),
    **entries(
        "copy.copy copy.deepcopy sys.intern types.MappingProxyType contextlib.closing contextlib.aclosing "
        "contextlib.nullcontext asyncio.run asyncio.wait_for asyncio.shield asyncio.create_task asyncio.ensure_future "
        "os.path.abspath os.path.realpath os.path.normpath os.path.expanduser urllib.parse.quote weakref.proxy "
        "urllib.parse.quote_plus builtins.staticmethod builtins.classmethod functools.update_wrapper textwrap.indent "
        "importlib.resources.as_file",
        _argument(0),
    ),
    **entries("builtins.open io.open codecs.open", lambda run, given: paths.opened(given.get(0, "file") or RUN_TIME)),
    **entries(
        "os.path.join posixpath.join pathlib.Path pathlib.PurePath pathlib.PurePosixPath",
        lambda run, given: paths.join(given.values()),
    ),
    **entries(
        "pkgutil.get_data importlib.resources.read_text importlib.resources.read_binary",
        lambda run, given: paths.content(run, _resource_path(run, given)),
    ),
    "importlib.resources.files": _resource_path,
    "dataclasses.field": _field_default,
    **entries("dataclasses.replace copy.replace", _replace),
    **entries("typing.cast typing_extensions.cast", _cast),
    **entries("typing.TypeVar typing_extensions.TypeVar", _maker(TYPE_VARIABLE, "name")),
    **entries("glob.glob glob.iglob", lambda run, given: paths.matching(run, given.get(0) or RUN_TIME)),
    **{f"re.{method}": _regex(method) for method in ("sub", "split", "findall")},
    "asyncio.gather": _gather,
    "atexit.register": _at_exit,
    "builtins.object.__new__": lambda run, given: calls.call(run, Member(RUN_TIME, "__new__"), given),
    "collections.defaultdict": lambda run, given: Map((), exact=False),
    "collections.namedtuple": _named_tuple,
    "contextlib.suppress": lambda run, given: calls.SUPPRESSING,
    "enum.auto": lambda run, given: classes.AUTO,
    "functools.partial": _partial,
    "functools.partialmethod": _partial,
    "time.strftime": lambda run, given: strings.dated(given),
    "functools.wraps": _maker("python.wraps", "wrapped"),
    "inspect.cleandoc": _on_text(inspect.cleandoc),
    # A text buffer is the list of what was written to it.
    "io.StringIO": lambda run, given: None if given.values() else Seq(()),
    "os.path.basename": _on_text(posixpath.basename),
    "os.path.dirname": lambda run, given: each_option(given.get(0) or RUN_TIME, paths.parent),
    "re.compile": _maker("python.regex", "pattern"),
    "string.Template": _maker("python.template", "text"),
    "textwrap.dedent": _argument(0),
    "typing.get_args": lambda run, given: attributes.attribute(run, given.get(0) or RUN_TIME, "__args__"),
    "typing.NewType": _argument(1),
}
