"""Lists, tuples, sets and dictionaries: indexing, iterating and changing them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from analyzer import limits
from analyzer.evaluate.domain.join import join, join_all
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    CHOICE,
    ITEMS,
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    Applied,
    Arguments,
    Class,
    Const,
    External,
    Handle,
    Instance,
    Map,
    Member,
    ModuleRef,
    Param,
    Seq,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    arguments,
    depending,
    derived,
    each_option,
    literal,
    many,
    mapping,
    object_source,
    open_ended,
    options,
    past_limit,
    plain,
    possibilities,
    sequence,
    union,
)
from analyzer.evaluate.python import attributes, calls, classes, dynamic, fields, standard

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

NAMED_TUPLE = External("typing.NamedTuple")
MUTATORS = frozenset(
    {"append", "add", "appendleft", "insert", "extend", "update", "setdefault", "pop", "remove", "write"}
)
_LIST = External("builtins.list")
_MODULES = External("sys.modules")
_TOO_NESTED = past_limit("COLLECTION_NESTING", "it lies in a list or dictionary that is nested too deeply")
_TOO_BRANCHED = past_limit("RETURNED_COLLECTIONS", "it lies in a result that holds too many lists and dictionaries")
_TOO_MANY = past_limit("COLLECTION_ITEMS", "it lies in a list or dictionary that has too many items")
_NESTING = (Seq, Map, Union)
_CLASS_NAME = re.compile(r"[A-Z]+[a-z][A-Za-z0-9]{0,80}")


def items_of(run: Run, value: Value) -> tuple[list[Value], bool]:
    """What iterating gives, and whether it gives exactly these, in this order."""
    if type(value) is Seq:
        return list(value.items) or ([] if value.exact else [RUN_TIME]), value.exact
    if type(value) is Map:
        return [key for key, _ in value.entries] or ([] if value.exact else [RUN_TIME]), value.exact
    if type(value) is Union or (type(value) is Setting and value.options):
        held = [item for each in value.options if type(each) is not Const for item in items_of(run, each)[0]]
        return list(dict.fromkeys(held)) or [RUN_TIME], False
    if type(value) is Param and value.fallback is not None:
        return [depending(element(run, value.fallback), value.deps, value.name)], False
    if type(value) is Handle and (items := value.get(ITEMS)):
        return items_of(run, items)
    if type(value) is Handle or (_is_claimed_class(run, value) and type(value) is Class and not value.info.is_enum):
        return [run.world.hooks.element(run, value) or derived(value)], False
    if type(value) is Class and value.info.is_enum:
        return list(classes.enum_members(value.info)), True
    if type(value) is Const and isinstance(value.value, str) and _CLASS_NAME.fullmatch(value.value):
        # Class names are turned into table names letter by letter.
        return list(map(Const, value.value)), True
    if type(value) is Instance:
        return _items_of_instance(run, value)
    run.demand.records |= object_source(value)
    return [derived(value)], False


def _items_of_instance(run: Run, instance: Instance) -> tuple[list[Value], bool]:
    for name in ("__iter__", "__aiter__"):
        if instance.cls.member(name) is not None:
            iterator = calls.call(run, attributes.attribute(run, instance, name, "call"), NO_ARGUMENTS)
            return ([derived(iterator)], False) if type(iterator) is Instance else items_of(run, iterator)
    for library in run.world.hierarchy.claimants(instance.cls):
        if (held := library.element(run, instance)) is not None:
            return [held], False
    if NAMED_TUPLE in instance.cls.foreign_bases:
        return [attributes.attribute(run, instance, name) for name in fields.record_fields(instance.cls)], True
    if instance.arguments and len(instance.arguments.positional) == 1 and _LIST in instance.cls.foreign_bases:
        return items_of(run, instance.arguments.positional[0])[0], False
    base = fields.library_base(run, instance)
    return items_of(run, base) if base else ([derived(instance)], False)


def shallow(value: Value) -> Value:
    """Makes a deeply nested container unknown. Its parts may be shared, so walking it could take exponential time."""
    inner: Value | None = value
    for _ in range(limits.COLLECTION_NESTING):
        if type(inner) is Seq:
            held = inner.items
        elif type(inner) is Map:
            held = tuple([each for _, each in inner.entries])
        else:
            return value
        inner = next((each for each in held if type(each) in (Seq, Map)), None)
    return derived(value) if value.deps else _TOO_NESTED


def bounded(value: Value) -> Value:
    """Makes a result unknown if it is a huge tree, as a parser's is: each rule's result holds the next one's often."""
    waiting = [value]
    for _ in range(limits.RETURNED_COLLECTIONS + 1):
        if not waiting:
            return value
        outer = waiting.pop()
        if type(outer) is Map:
            waiting += [each for _, each in outer.entries if type(each) in _NESTING]
        elif type(outer) in _NESTING:
            waiting += [
                each for each in (outer.items if type(outer) is Seq else options(outer)) if type(each) in _NESTING
            ]
    return derived(value) if value.deps else _TOO_BRANCHED


def element(run: Run, collection: Value) -> Value:
    return join_all(items_of(run, collection)[0])


def turns(run: Run, iterable: Value) -> tuple[list[Value], bool]:
    """The values to run a loop's body with: each in turn where they are few, else all as one."""
    items, exact = items_of(run, iterable)
    if exact or _are_rows(items):
        # Registries are filled once, at import, and a merged entry would answer every key.
        most = limits.LOOP_TURNS if exact or run.is_at_import else limits.PARTLY_KNOWN_LOOP_TURNS
        if len(items) * run.unrolled <= most:
            return items, exact
    return [join_all(items)] if items else [], False


def mapped_turns(run: Run, iterable: Value) -> tuple[list[Value], bool]:
    """As `turns`, for a comprehension or `map`. A few strings keep their order, since the result is often joined."""
    items = iterable.items if type(iterable) is Seq else ()
    is_short = len(items) * run.unrolled <= limits.PARTLY_KNOWN_LOOP_TURNS
    if is_short and any(literal(each) or type(each) is Text for each in items):
        return items_of(run, iterable)
    return turns(run, iterable)


def _are_rows(items: list[Value]) -> bool:
    """Whether all are tuples, dictionaries or classes. Merging those would lose which of their parts go together."""
    return all(type(each) in (Seq, Map, Class) for each in items)


def unpack(run: Run, value: Value, count: int, starred: int | None) -> list[Value]:
    if type(value) is Union or (type(value) is Setting and value.options):
        rows = [unpack(run, each, count, starred) for each in value.options if each != NONE]
        return [join_all(column) for column in zip(*rows, strict=True)] if rows else [RUN_TIME] * count
    if type(value) is Param and value.fallback is not None:
        return [depending(each, value.deps, value.name) for each in unpack(run, value.fallback, count, starred)]
    items, exact = items_of(run, value)
    if exact and starred is None and len(items) == count:
        return items
    if exact and starred is not None and len(items) >= count - 1:
        end = len(items) - (count - starred - 1)
        return [*items[:starred], sequence(items[starred:end]), *items[end:]]
    each = join_all(items)
    return [many(each) if index == starred else each for index in range(count)]


def item(run: Run, receiver: Value, key: Value) -> Value:
    if type(receiver) is Map:
        return lookup(receiver, key) or derived(key)
    if type(receiver) is Seq:
        return _at(receiver, key)
    if type(receiver) is Union:
        return join_all([item(run, each, key) for each in receiver.options if each != NONE])
    if (type(receiver) is Setting and receiver.options) or (type(receiver) is Param and receiver.fallback):
        return each_option(receiver, lambda each: item(run, each, key))
    if type(receiver) is Handle and receiver.kind == dynamic.GLOBALS:
        return standard.global_named(run, receiver, key)
    if receiver == _MODULES and (name := literal(key)):
        return ModuleRef(run.module) if name == run.module.name else run.world.resolve(name, run.module)
    if _asks_libraries(run, receiver, key) and (found := run.world.hooks.item(run, receiver, key)):
        return found
    if type(receiver) is Class and receiver.info.is_enum:
        named = receiver.info.members.get(str(key.value)) if type(key) is Const else None
        return named or Instance(receiver.info, deps=key.deps)
    if type(receiver) is External or type(receiver) is Class:
        return Applied(receiver, key.items if type(key) is Seq else (key,))
    if type(receiver) is Instance:
        return _item_of_instance(run, receiver, key)
    if type(receiver) is Const and type(receiver.value) is str and type(key) is Const and type(key.value) is int:
        return Const(receiver.value[key.value]) if abs(key.value) < len(receiver.value) else RUN_TIME
    run.demand.records |= object_source(receiver)
    if receiver.deps and type(key) is Const and type(key.value) is str:
        return Param(key.value, None, object_source(receiver), deps=receiver.deps)
    return derived(receiver, key) if receiver.deps else derived(receiver)


def _asks_libraries(run: Run, receiver: Value, key: Value) -> bool:
    if type(receiver) in (Param, Unknown):
        return type(key) is Const and key.value in run.world.hooks.watched
    return type(receiver) in (Handle, Member, External) or _is_claimed_class(run, receiver)


def _is_claimed_class(run: Run, value: Value) -> bool:
    return type(value) is Class and bool(run.world.hierarchy.claimants(value.info))


def _item_of_instance(run: Run, instance: Instance, key: Value) -> Value:
    if instance.cls.member("__getitem__") is not None:
        return calls.call(run, attributes.attribute(run, instance, "__getitem__", "call"), arguments([key]))
    base = fields.library_base(run, instance)
    if base is not None:
        return item(run, base, key)
    if type(key) is Const and type(key.value) is str and key.value in fields.record_fields(instance.cls):
        return attributes.attribute(run, instance, key.value)
    items, exact = _items_of_instance(run, instance)
    return _at(sequence(items, exact), key)


def _at(held: Seq, key: Value) -> Value:
    if held.exact and type(key) is Const and type(key.value) is int:
        return held.items[key.value] if -len(held.items) <= key.value < len(held.items) else RUN_TIME
    if type(key) is Const and type(key.value) is int and 0 <= key.value < held.fixed:
        return held.items[key.value]
    return depending(join_all(held.items), key.deps if held.exact else 0, "")


def lookup(table: Map, key: Value) -> Value | None:
    """What a key may find; None if nothing."""
    wanted = [plain(each) for each in options(key)]
    if all(type(each) is Const or (type(each) is Class and not each.deps) for each in wanted):
        found = [value for held, value in table.entries if plain(held) in wanted]
        if not found:
            found = [value for held, value in table.entries if type(plain(held)) not in (Const, Class)]
        return join_all(found) if found else None
    same = [value for held, value in table.entries if held == key and type(key) is not Unknown]
    fitting = [value for held, value in table.entries if not _differ(held, key)]
    if same or not fitting:
        return same[0] if same else None
    return depending(join_all(fitting), key.deps, CHOICE if type(key) is Param and key.exact else "name")


def _differ(held: Value, key: Value) -> bool:
    """Whether two keys are certainly not equal: tuples are not if any of their parts are not."""
    if type(held) is Seq and type(key) is Seq and held.exact and key.exact:
        return len(held.items) != len(key.items) or any(map(_differ, held.items, key.items))
    candidates = options(key)
    return (
        all(type(each) in (Const, Class) and not each.deps for each in (held, *candidates)) and held not in candidates
    )


def sliced(receiver: Value, bounds: list[Value]) -> Value | None:
    numbers = [each.value for each in bounds if type(each) is Const and not isinstance(each.value, str)]
    window = slice(*numbers) if len(numbers) == len(bounds) and numbers[2] != 0 else None
    if type(receiver) is Seq:
        return sequence(receiver.items[window]) if window and receiver.exact else sequence(receiver.items, False)
    if type(receiver) is Const and isinstance(receiver.value, str) and window:
        return Const(receiver.value[window])
    if type(receiver) is Text and window and window.start is None and isinstance(window.stop, int):
        # Trimming a trailing separator, or capping the length: the start still says what it is.
        return receiver
    if type(receiver) is Text and window and window.stop is None and isinstance(first := receiver.parts[0], str):
        return concat([first[window], *receiver.parts[1:]]) if 0 <= (window.start or 0) <= len(first) else None
    return None


def as_mapping(run: Run, value: Value) -> Map:
    if type(value) is Map:
        return value
    tables = [each for each in possibilities(value) if type(each) is Map]
    if tables:
        merged = join_all(tables)
        entries = merged.entries if type(merged) is Map else tuple(entry for each in tables for entry in each.entries)
        if run.with_columns and (opaque := [each for each in options(value) if type(each) in (Param, Unknown)]):
            # The keys of `given` in `given or {}` may be the names of columns.
            entries += ((derived(*opaque), RUN_TIME),)
        return mapping(entries, exact=False)
    if type(value) is Seq:
        pairs = [unpack(run, each, 2, None) for each in value.items]
        return mapping({pair[0]: pair[1] for pair in pairs}.items(), value.exact)
    return mapping([(derived(value), derived(value))], exact=False)


def with_entry(container: Value, key: Value, value: Value) -> Value | None:
    if type(container) is Seq:
        return sequence([*container.items, value], exact=False)
    if type(container) is not Map:
        return None
    if len(container.entries) > limits.COLLECTION_ITEMS:
        key = value = _TOO_MANY
    entries = dict(container.entries)
    is_certain = type(plain(key)) in (Const, Class)
    entries[key] = join(entries[key], value) if key in entries and not is_certain else value
    return mapping(entries.items(), container.exact and is_certain)


def set_item(run: Run, receiver: Value, key: Value, value: Value | None) -> Value:
    """Assigns an item, or deletes it. Returns the receiver as it is afterwards."""
    if type(receiver) is Union:
        return union([set_item(run, each, key, value) for each in receiver.options])
    if _asks_libraries(run, receiver, key) and (changed := run.world.hooks.set_item(run, receiver, key, value)):
        return changed
    if type(receiver) is Instance:
        method = "__delitem__" if value is None else "__setitem__"
        if receiver.cls.member(method) is not None:
            given = arguments([key] if value is None else [key, value])
            calls.call(run, attributes.attribute(run, receiver, method, "call"), given)
        elif base := fields.library_base(run, receiver):
            set_item(run, base, key, value)
    return (with_entry(receiver, key, value) if value else None) or receiver


def mutated(run: Run, receiver: Value, method: str, given: Arguments) -> Value | None:
    """A container after one of the `MUTATORS`; None for anything else."""
    if type(receiver) is Union and any(type(each) in (Seq, Map) for each in receiver.options):
        return join_all([mutated(run, each, method, given) or each for each in receiver.options])
    last = given.positional[-1] if given.positional else RUN_TIME
    if type(receiver) is Seq and len(receiver.items) >= limits.COLLECTION_ITEMS:
        return None if receiver.items[-1] is _TOO_MANY else sequence([*receiver.items, _TOO_MANY], exact=False)
    if type(receiver) is Seq:
        if method in ("append", "add", "write"):
            return extended(receiver, [last], exact=True)
        if method in ("extend", "update"):
            return extended(receiver, *items_of(run, last))
        if method == "appendleft" or (method == "insert" and given.get(0) == Const(0)):
            start = [last, *receiver.start]
            return sequence(start) if receiver.exact else open_ended(start, receiver.rest)
        return sequence([last, *receiver.items] if method == "insert" else receiver.items, False)
    if type(receiver) is not Map:
        return None
    if method == "update":
        return updated(run, receiver, given)
    if method == "setdefault" and given.positional and receiver.exact and lookup(receiver, given.positional[0]):
        return None
    if method == "setdefault" and len(given.positional) == 2:
        return with_entry(receiver, *given.positional)
    if method == "pop" and given.positional and type(given.positional[0]) is Const:
        return mapping([entry for entry in receiver.entries if entry[0] != given.positional[0]], receiver.exact)
    return None


def extended(held: Seq, items: list[Value], exact: bool) -> Seq:
    """A sequence with more items at its end. `exact` says whether they are just these, in this order."""
    return sequence([*held.items, *items]) if held.exact and exact else open_ended(held.start, [*held.rest, *items])


def updated(run: Run, table: Map, given: Arguments) -> Map:
    added = as_mapping(run, given.positional[0]) if given.positional else Map(())
    entries = dict(table.entries + added.entries)
    entries.update((Const(name), value) for name, value in given.keywords)
    if given.more_keywords is not None:
        entries[RUN_TIME] = given.more_keywords
    return mapping(entries.items(), table.exact and added.exact and given.more_keywords is None)


def call_method(run: Run, receiver: Value, method: str, given: Arguments) -> Value:
    if method == "copy":
        return receiver
    if type(receiver) is Seq:
        if method == "group":
            return _at(receiver, given.get(0) or Const(0))
        if method in ("union", "difference", "intersection"):
            added = [each for other in given.positional for each in items_of(run, other)[0] if method == "union"]
            return sequence([*receiver.items, *added], exact=False)
        return element(run, receiver) if method in ("pop", "popleft", "__next__", "__anext__") else RUN_TIME
    if type(receiver) is not Map:
        return RUN_TIME
    if method in ("get", "pop", "setdefault") and given.positional:
        return _get(receiver, given.positional[0], given.get(1, "default") or NONE)
    if method == "keys":
        return sequence([key for key, _ in receiver.entries], receiver.exact)
    if method == "values":
        return sequence([value for _, value in receiver.entries], receiver.exact)
    if method == "items":
        return sequence([sequence(entry) for entry in receiver.entries], receiver.exact)
    return RUN_TIME


def _get(table: Map, key: Value, default: Value) -> Value:
    found = lookup(table, key)
    if found is None:
        return default if table.exact else union((default, RUN_TIME))
    if table.exact and type(plain(key)) is Const:
        return found
    if type(found) is Param and found.fallback is not None:
        return depending(join(found.fallback, default), found.deps, found.name)
    return join(found, default)


def call_on_setting(run: Run, setting: Setting, method: str, given: Arguments) -> Value | None:
    if not any(type(each) in (Map, Seq) for each in possibilities(setting)):
        return None
    return each_option(setting, lambda each: call_method(run, each, method, given))
