"""Recognises declarative classes by their bases, decorators and members."""

import re

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import TRUE, Class, Const, External, Handle, Text, Value, handle, options
from analyzer.libraries.orm.sqlalchemy.handles import BASE, TABLE, of_kind
from analyzer.syntax.reading import decorator_words

PACKAGES = ("sqlalchemy", "sqlmodel", "flask_sqlalchemy")

_ROOTS = frozenset({"DeclarativeBase", "DeclarativeBaseNoMeta"})
UNION_BASE = "AbstractConcreteBase"
_MAPPING_DECORATORS = frozenset({"mapped", "mapped_as_dataclass"})
BASE_DECORATORS = frozenset({"as_declarative", "as_declarative_base"})
_NAMING_BASE = re.compile(
    r"(?:alchemical|flask_appbuilder)\.(?:\w+\.)*Model|(?:advanced_alchemy|litestar)\.(?:\w+\.)*base\.\w+Base"
)
"""Other packages' declarative bases that name tables as Flask-SQLAlchemy does."""
_TABLES_OF_MIXINS = {
    "SQLAlchemyBaseUserTable": "user",
    "SQLAlchemyBaseOAuthAccountTable": "oauth_account",
    "SQLAlchemyBaseAccessTokenTable": "accesstoken",
    "OAuthConsumerMixin": "flask_dance_{}",
}
"""The mixins of FastAPI Users and Flask-Dance that set `__tablename__`. The braces stand for the class's name."""
_PLAIN_MIXINS = (
    "flask_login.",
    "flask_security.UserMixin",
    "flask_security.RoleMixin",
    "pydantic.",
    "sqlalchemy_serializer.",
)
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")


def snake_case(name: str) -> str:
    """The table name that Flask-SQLAlchemy makes of a class name."""
    return _WORD_START.sub("_", name).lower().lstrip("_")


def table_from_mixin(cls: ClassInfo) -> Value | None:
    for base in cls.external_bases:
        name = _TABLES_OF_MIXINS.get(base.rpartition(".")[2].removesuffix("UUID"))
        if name and base.startswith(("fastapi_users", "flask_dance")):
            return Const(name.format(cls.name.lower()))
    return None


def library_bases(bases: list[Value]) -> set[str]:
    return {
        base.name.rpartition(".")[2]
        for base in bases
        if type(base) is External and base.name.startswith(("sqlalchemy.", "sqlmodel."))
    }


def base_handle(cls: ClassInfo) -> Handle | None:
    for base in (one for each in cls.foreign_bases for one in options(each)):
        if type(base) is External and _NAMING_BASE.fullmatch(base.name):
            return handle(BASE, {"flask": TRUE})
        if found := of_kind(base, BASE):
            return found
    return None


def adopt_custom_base(cls: ClassInfo) -> None:
    """Adds X to the ancestors of a class whose base is `declarative_base(cls=X)` or `SQLAlchemy(model_class=X)`."""
    base = base_handle(cls)
    custom = base.get("cls") if base else None
    if type(custom) is Class and custom.info not in cls.mro:
        cls.mro += [each for each in custom.info.mro if each not in cls.mro]
        cls.foreign_bases = [*cls.foreign_bases, *filter(is_unscanned, custom.info.foreign_bases)]
        custom.info.subclasses.append(cls)


def is_unscanned(base: Value) -> bool:
    return type(base) is not External or base.name.partition(".")[0] not in (*PACKAGES, "builtins", "typing", "abc")


def has_other_base(cls: ClassInfo) -> bool:
    """Whether a class inherits from another package, which may give it columns, and methods that run queries."""
    return any(
        is_unscanned(base) and not of_kind(base, BASE) and not getattr(base, "name", "").startswith(_PLAIN_MIXINS)
        for base in cls.foreign_bases
    )


def may_be_inherited_column(cls: ClassInfo, name: str) -> bool:
    is_own = cls.member(name) is not None or any(name in each.assigners for each in cls.mro)
    return not is_own and not name.startswith("_") and has_other_base(cls)


def is_sqlmodel(cls: ClassInfo) -> bool:
    """Other packages' bases that take `table=True` are subclasses of SQLModel's."""
    is_table = cls.keywords.get("table") == TRUE and any(map(is_unscanned, cls.foreign_bases))
    return is_table or "SQLModel" in library_bases(cls.foreign_bases)


def is_declarative(cls: ClassInfo) -> bool:
    """Whether a class is a declarative base, or inherits from one."""
    if any(_is_declarative_meta(each.keywords.get("metaclass")) for each in cls.mro if each.keywords):
        return True
    if cls.foreign_bases:
        if base_handle(cls) or library_bases(cls.foreign_bases) & _ROOTS or is_sqlmodel(cls):
            return True
        # The base comes from a package that was not scanned.
        is_named = type(cls.member("__tablename__")) in (Const, Text) or of_kind(cls.member("__table__"), TABLE)
        if is_named and any(map(is_unscanned, cls.foreign_bases)):
            return True
    return any(
        each.node.decorators and decorator_words(each.node) & (_MAPPING_DECORATORS | BASE_DECORATORS)
        for each in cls.mro
    )


def _is_declarative_meta(metaclass: Value | None) -> bool:
    bases = metaclass.info.foreign_bases if type(metaclass) is Class else [metaclass] if metaclass else []
    return "DeclarativeMeta" in library_bases(bases)


def is_declared_attr(function: Function) -> bool:
    return "declared_attr" in decorator_words(function.node)


def declares_query(cls: ClassInfo) -> bool:
    """Whether it is a base or mixin that annotates the `query` that its class methods use."""
    imports = cls.module.node.imports if cls.module.node else []
    is_shared = any(each.binding == "classmethod" for each in cls.methods) and "query" not in cls.members
    is_plain = not cls.node.decorators and not any(map(is_unscanned, cls.foreign_bases))
    return is_shared and is_plain and any(each.module.startswith(PACKAGES) for each in imports)


def is_root(cls: ClassInfo) -> bool:
    """Whether it is a declarative base, with a `MetaData` of its own."""
    return bool(library_bases(cls.bases) & _ROOTS or decorator_words(cls.node) & BASE_DECORATORS)


def is_abstract(cls: ClassInfo) -> bool:
    if is_sqlmodel(cls):
        return cls.keywords.get("table") != TRUE
    return is_root(cls) or UNION_BASE in library_bases(cls.bases) or cls.members.get("__abstract__") == TRUE
