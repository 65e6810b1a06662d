"""The builtins and the parts of the standard library that pass names and functions along."""

from __future__ import annotations

import inspect
import posixpath
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from analyzer import limits
from analyzer.evaluate.domain.join import join, join_all
from analyzer.evaluate.domain.text import concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    FALSE,
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    TRUE,
    TYPE_VARIABLE,
    Arguments,
    Class,
    Const,
    Defined,
    External,
    Func,
    Handle,
    Imported,
    Instance,
    Map,
    Member,
    ModuleRef,
    Param,
    Partial,
    Seq,
    Setting,
    Text,
    Value,
    arguments,
    derived,
    each_option,
    handle,
    literal,
    many,
    mapping,
    options,
    past_limit,
    possibilities,
    sequence,
    union,
)
from analyzer.evaluate.python import (
    attributes,
    calls,
    classes,
    collections,
    dynamic,
    expressions,
    functional,
    paths,
    strings,
)
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

    Builtin = Callable[[Run, Arguments], Value | None]

KIND_PREFIX = "python."

_MAPPERS = frozenset({"map", "imap", "imap_unordered", "starmap"})


def call_runner(run: Run, name: str, given: Arguments) -> Value | None:
    """A call that hands a function and its arguments to something that will run it."""
    runner = run.world.idioms.runners.get(name)
    if runner is not None and len(given.positional) > runner.position:
        function, *rest = given.positional[runner.position :]
        rest = [RUN_TIME, *rest] if runner.adds_argument else rest
        passed = arguments(rest, dict(given.keywords), given.more_positional, given.more_keywords)
        return calls.call(run, function, passed)
    if name in _MAPPERS and len(given.positional) > 1 and type(given.positional[0]) in (Func, Partial):
        return _map(run, given, spread=name == "starmap")
    if name in run.world.idioms.starters and (target := given.get(None, "target", "function", "func") or given.get(0)):
        listed = given.get(None, "args") or (given.get(1) if name == "apply" else None)
        named = collections.as_mapping(run, given.get(None, "kwargs", "kwds") or Map(()))
        keywords = {key: value for held, value in named.entries if (key := literal(held))}
        if listed is not None or keywords:
            calls.call(run, target, _spread(run, listed or Seq(()), keywords))
            return RUN_TIME
    return None


def _spread(run: Run, listed: Value, keywords: dict[str, Value] | None = None) -> Arguments:
    items, exact = collections.items_of(run, listed)
    return arguments(items, keywords) if exact else arguments((), keywords, union(items))


def _map(run: Run, given: Arguments, spread: bool = False) -> Value | None:
    if len(given.positional) < 2:
        return None
    function, *iterables = given.positional
    rows, exact = collections.turns(run, iterables[0] if spread else _zip(run, arguments(iterables)))
    return sequence([calls.call(run, function, _spread(run, row)) for row in rows], exact)


def _zip(run: Run, given: Arguments) -> Value:
    if not given.positional and (row := given.more_positional) is not None:
        # `zip(*rows)` turns rows into columns.
        items, exact = collections.items_of(run, row)
        return sequence(map(many, items), exact)
    columns = [collections.items_of(run, each) for each in given.positional]
    if columns and all(exact for _, exact in columns):
        return sequence(sequence(row) for row in zip(*(items for items, _ in columns), strict=False))
    return many(sequence(join_all(items) for items, _ in columns)) if columns else RUN_TIME


def _locals(run: Run, given: Arguments) -> Value:
    if run.function is None and run.cls is None:
        dynamic.note_lookup(run, ModuleRef(run.module), RUN_TIME)
    return mapping((Const(name), held) for name, held in run.scope.items() if type(held) not in (Imported, Defined))


def _range(run: Run, given: Arguments) -> Value:
    bounds = [each.value for each in given.positional if type(each) is Const and type(each.value) is int]
    if len(bounds) != len(given.positional) or not 0 < len(bounds) < 3 or max(map(abs, bounds)) > limits.RANGE_END:
        return RUN_TIME
    numbers = range(*bounds)
    return many(union(map(Const, numbers))) if 0 < len(numbers) <= limits.RANGE_LENGTH else RUN_TIME


def _enumerate(run: Run, given: Arguments) -> Value:
    items, exact = collections.items_of(run, given.get(0) or RUN_TIME)
    is_counted = exact and len(given.values()) == 1
    return sequence([sequence([Const(i) if is_counted else RUN_TIME, each]) for i, each in enumerate(items)], exact)


def _argument(position: int) -> Builtin:
    return lambda run, given: given.get(position)


def _collect(run: Run, given: Arguments) -> Value:
    functional.call_on_rows(run, given.get(None, "key"), given.get(0))
    return sequence(*collections.items_of(run, given.positional[0])) if given.positional else Seq(())


def _collect_some(position: int) -> Builtin:
    return lambda run, given: sequence(collections.items_of(run, given.get(position) or RUN_TIME)[0], exact=False)


def _filter(run: Run, given: Arguments) -> Value | None:
    functional.call_on_rows(run, given.get(0), given.get(1))
    return _collect_some(1)(run, given)


def _chain(run: Run, given: Arguments) -> Value:
    parts = [collections.items_of(run, each) for each in given.values()]
    return sequence([each for items, _ in parts for each in items], all(exact for _, exact in parts))


def _pick(run: Run, given: Arguments) -> Value:
    functional.call_on_rows(run, given.get(None, "key"), given.get(0))
    if len(given.positional) > 1:
        return join_all(given.positional)
    return collections.element(run, given.get(0) or RUN_TIME)


def _next(run: Run, given: Arguments) -> Value:
    return join_all([collections.element(run, given.get(0) or RUN_TIME), *given.positional[1:]])


def _measure(run: Run, given: Arguments) -> Value:
    for value in given.positional:
        for each in options(value):
            if type(each) is Handle:
                collections.element(run, each)
    return RUN_TIME


def _str(run: Run, given: Arguments) -> Value:
    if not given.positional:
        return Const("")
    value = expressions.as_text(run, given.positional[0])
    return concat([value]) if type(value) is Const else value


def _globals(run: Run, given: Arguments) -> Value:
    return dynamic.globals_of(ModuleRef(run.module))


def global_named(run: Run, namespace: Handle, name: Value) -> Value:
    """An item of `globals()`."""
    return _getattr(run, arguments([namespace.need("module"), name])) or RUN_TIME


def _eval(run: Run, given: Arguments) -> Value:
    """Nothing is evaluated, but the text may start with the name of any global that fits."""
    for spelling in spellings(given.get(0) or RUN_TIME):
        if start := re.match(r"[\w*]+", pattern(spelling)):
            dynamic.note_lookup(run, ModuleRef(run.module), Const(start[0]))
    return RUN_TIME


def _getattr(run: Run, given: Arguments) -> Value | None:
    if len(given.positional) < 2:
        return None
    receiver, wanted, *default = given.positional
    names = [literal(each) for each in possibilities(wanted)]
    if None in names or wanted.deps:
        dynamic.note_lookup(run, receiver, wanted)
        return derived(wanted, receiver, *(default if wanted.deps else ()))
    found = union([attributes.attribute(run, receiver, name) for name in names if name])
    if not default:
        return found
    if type(found) is Setting:
        return found if found.options else Setting(found.name, (default[0],), found.scope, deps=default[0].deps)
    if type(found) is Member and type(receiver) in (Instance, Class, ModuleRef) and not receiver.deps:
        return default[0]
    return found if type(found) in (Const, Text, Func) else join(found, default[0])


def _hasattr(run: Run, given: Arguments) -> Value:
    """Asking for an attribute reads it, and reading a relation of a library's object is a query."""
    name = literal(given.get(1))
    for each in options(given.get(0) or RUN_TIME) if name else ():
        if name and (type(each) is Handle or (type(each) is Instance and run.is_claimed(each.cls))):
            attributes.attribute(run, each, name)
    return RUN_TIME


def _setattr(run: Run, given: Arguments) -> Value:
    if len(given.positional) == 3:
        receiver, name, value = given.positional
        if type(name) is Param and name.exact:
            # Which attribute of a row is set decides which table is written.
            if type(receiver) is Instance and run.is_claimed(receiver.cls):
                run.needs_text(name)
            run.demand.carried |= name.deps
        attributes.set_attribute(run, receiver, literal(name) or "*", value)
    return NONE


def _isinstance(run: Run, given: Arguments) -> Value:
    if len(given.positional) != 2:
        return RUN_TIME
    value, wanted = given.positional
    run.tested |= value.deps
    kinds = wanted.items if type(wanted) is Seq else options(wanted)
    answers = {_is_a(value, kind) for kind in kinds}
    return TRUE if True in answers else RUN_TIME if None in answers else FALSE


def _is_a(value: Value, kind: Value) -> bool | None:
    is_string = type(value) is Text or (type(value) is Const and type(value.value) is str)
    if type(kind) is Class:
        if type(value) is Instance:
            return True if kind.info in value.cls.mro else False if value.arguments is not None else None
        return False if is_string or type(value) is Seq else None
    if kind == External("builtins.str"):
        return True if is_string else False if type(value) in (Seq, Map) else None
    if kind in (External("builtins.list"), External("builtins.tuple"), External("builtins.set")):
        return False if is_string or type(value) is Map else None
    could_be_text = type(kind) is not External or re.search(
        r"(?i)str|text|unicode|bytes|path|abc|typing|object", kind.name
    )
    return False if is_string and not could_be_text else None


def _type(run: Run, given: Arguments) -> Value | None:
    if len(given.positional) == 3:
        return classes.make(run, *given.positional)
    if len(given.positional) != 1:
        return None
    return each_option(given.positional[0], lambda v: attributes.class_of(v) if type(v) is Instance else derived(v))


def _partial(run: Run, given: Arguments) -> Value | None:
    if not given.positional:
        return None
    rest = arguments(given.positional[1:], dict(given.keywords), given.more_positional, given.more_keywords)
    return Partial(given.positional[0], rest, deps=given.deps)


def _cast(run: Run, given: Arguments) -> Value | None:
    if len(given.positional) != 2:
        return None
    wanted, value = given.positional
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


def _import(run: Run, given: Arguments) -> Value:
    def load(name: Value) -> Value:
        dotted = literal(name)
        if dotted is None:
            dynamic.note_import(run, name)
            return derived(name)
        found = run.world.resolve(
            (literal(given.get(1, "package")) or "") * dotted.startswith(".") + dotted, run.module
        )
        run.world.link(run, found)
        return found

    return each_option(given.get(0) or RUN_TIME, load)


def _locate(run: Run, given: Arguments) -> Value:
    """What a name such as `package.module:Class` or `package.module.Class` leads to."""
    name = given.get(0) or RUN_TIME
    run.needs_text(name)
    return _import(
        run, arguments([strings.call_method(run, name, "replace", arguments([Const(":"), Const(".")])) or name])
    )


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


def _regex(method: str) -> Builtin:
    def apply(run: Run, given: Arguments) -> Value:
        texts = [literal(each) for each in given.positional]
        known = [text for text in texts if text is not None]
        if method == "sub" and len(texts) == 3 and texts[2] is None and texts[0] == r"\s+":
            return given.positional[2]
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
            result = getattr(re, method)(*known)
        except (re.error, IndexError):
            return RUN_TIME
        return Const(result) if method == "sub" else sequence(Const(each) for each in result if isinstance(each, str))

    return apply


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


def _each(names: str, builtin: Builtin) -> dict[str, Builtin]:
    return dict.fromkeys(names.split(), builtin)


FUNCTIONS: dict[str, Builtin] = {
    **functional.FUNCTIONS,
    **_each("builtins.list builtins.tuple builtins.set builtins.frozenset builtins.sorted builtins.iter", _collect),
    **_each("builtins.reversed builtins.aiter collections.deque asyncio.as_completed", _collect),
    **_each("builtins.len builtins.bool builtins.any builtins.all builtins.sum", _measure),
    **_each("builtins.min builtins.max random.choice", _pick),
    **_each("builtins.next builtins.anext", _next),
    **_each("builtins.str builtins.format builtins.bytes os.fspath", _str),
    **_each(
        "builtins.dict collections.OrderedDict types.SimpleNamespace argparse.Namespace",
        lambda run, given: collections.updated(run, Map(()), given),
    ),
    **_each(
        "copy.copy copy.deepcopy sys.intern types.MappingProxyType contextlib.closing contextlib.aclosing "
        "contextlib.nullcontext asyncio.run asyncio.wait_for asyncio.shield asyncio.create_task asyncio.ensure_future "
        "os.path.abspath os.path.realpath os.path.normpath os.path.expanduser urllib.parse.quote weakref.proxy "
        "urllib.parse.quote_plus builtins.staticmethod builtins.classmethod functools.update_wrapper textwrap.indent "
        "importlib.resources.as_file",
        _argument(0),
    ),
    **_each("builtins.open io.open codecs.open", lambda run, given: paths.opened(given.get(0, "file") or RUN_TIME)),
    **_each(
        "os.path.join posixpath.join pathlib.Path pathlib.PurePath pathlib.PurePosixPath",
        lambda run, given: paths.join(given.values()),
    ),
    **_each(
        "pkgutil.get_data importlib.resources.read_text importlib.resources.read_binary",
        lambda run, given: paths.content(run, _resource_path(run, given)),
    ),
    "importlib.resources.files": _resource_path,
    "dataclasses.field": _field_default,
    **_each("dataclasses.replace copy.replace", _replace),
    **_each("typing.cast typing_extensions.cast", _cast),
    **_each("typing.TypeVar typing_extensions.TypeVar", _maker(TYPE_VARIABLE, "name")),
    **_each("itertools.filterfalse itertools.takewhile itertools.dropwhile builtins.filter", _filter),
    **_each("itertools.islice itertools.cycle random.sample", _collect_some(0)),
    **_each("importlib.import_module builtins.__import__", _import),
    **_each("pkgutil.resolve_name pydoc.locate", _locate),
    **_each("glob.glob glob.iglob", lambda run, given: paths.matching(run, given.get(0) or RUN_TIME)),
    **{f"re.{method}": _regex(method) for method in ("sub", "split", "findall")},
    "asyncio.gather": lambda run, given: sequence(given.values(), given.more_positional is None),
    "builtins.enumerate": _enumerate,
    "builtins.getattr": _getattr,
    "builtins.globals": _globals,
    "builtins.eval": _eval,
    "builtins.exec": _eval,
    "builtins.hasattr": _hasattr,
    "builtins.isinstance": _isinstance,
    "builtins.locals": _locals,
    "builtins.object.__new__": lambda run, given: calls.call(run, Member(RUN_TIME, "__new__"), given),
    "builtins.vars": lambda run, given: attributes.attribute(run, given.get(0) or RUN_TIME, "__dict__"),
    "builtins.range": _range,
    "builtins.map": _map,
    "builtins.setattr": _setattr,
    "builtins.type": _type,
    "builtins.zip": _zip,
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
    "itertools.batched": lambda run, given: many(many(collections.element(run, given.get(0) or RUN_TIME))),
    "itertools.chain": _chain,
    "itertools.chain.from_iterable": lambda run, given: _chain(run, _spread(run, given.get(0) or RUN_TIME)),
    "itertools.product": lambda run, given: many(sequence(collections.element(run, v) for v in given.positional)),
    "os.path.basename": _on_text(posixpath.basename),
    "os.path.dirname": lambda run, given: each_option(given.get(0) or RUN_TIME, paths.parent),
    "re.compile": _maker("python.regex", "pattern"),
    "string.Template": _maker("python.template", "text"),
    "textwrap.dedent": _argument(0),
    "typing.get_args": lambda run, given: attributes.attribute(run, given.get(0) or RUN_TIME, "__args__"),
    "typing.NewType": _argument(1),
}
