"""Small questions about abstract values, and about which framework classes a scanned class builds on."""

from collections.abc import Iterator

from analyzer.evaluate.domain.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.domain.values import Class, Const, Func, Map, Seq, Value, literal, possibilities


def leaves(value: Value | None) -> Iterator[Value]:
    """Everything that a value may be or hold, through any nesting of lists and dictionaries."""
    for option in possibilities(value) if value is not None else ():
        if type(option) is Seq:
            for item in option.items:
                yield from leaves(item)
        elif type(option) is Map:
            for _, item in option.entries:
                yield from leaves(item)
        else:
            yield option


def strings(value: Value | None) -> list[str]:
    return [text for leaf in leaves(value) if (text := literal(leaf)) is not None]


def first_string(value: Value | None) -> str:
    return next(iter(strings(value)), "")


def is_true(value: Value | None) -> bool:
    return value is not None and any(type(each) is Const and bool(each.value) for each in possibilities(value))


def is_false(value: Value | None) -> bool:
    return type(value) is Const and value.value is False


def given(value: Value | None) -> Value | None:
    """The value, unless it is a literal `None`."""
    return None if type(value) is Const and value.value is None else value


def last_name(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def defines(cls: ClassInfo | None, method: str) -> bool:
    return cls is not None and type(cls.member(method)) is Func


def meta_class(cls: ClassInfo) -> ClassInfo | None:
    meta = cls.member("Meta")
    return meta.info if type(meta) is Class else None


def meta_option(cls: ClassInfo, name: str) -> Value | None:
    meta = meta_class(cls)
    return given(meta.member(name)) if meta else None


def line_of(cls: ClassInfo, *members: str) -> int:
    """Where a class's own body assigns the first of the members, else where the class starts."""
    return next((cls.lines[name] for name in members if name in cls.lines), cls.node.line)


def in_migration(module: ModuleInfo) -> bool:
    return "migrations" in module.path.split("/")[:-1]


def holds_models(module: ModuleInfo) -> bool:
    return "models" in module.path.removesuffix(".py").split("/")
