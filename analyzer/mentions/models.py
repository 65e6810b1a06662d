"""The classes that map tables: those that the scan knows, and those of any other ORM, told by their shape."""

import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.names import File
from analyzer.mentions.outline import Scope

# Libraries whose base classes and decorators describe data and store none.
_NO_STORAGE = sys.stdlib_module_names | frozenset(
    "attr attrs pydantic pydantic_settings msgspec marshmallow typing_extensions wtforms flask_wtf graphene strawberry "
    "rest_framework django_filters flask flask_restful flask_restx werkzeug starlette fastapi click celery twisted "
    "zope factory colander deform django discord disnake nextcord telegram aiogram tornado aiohttp falcon sanic "
    "cherrypy PyQt5 PyQt6 PySide2 PySide6 gi wx kivy textual invoke".split()
)
_CLASS = re.compile(r"class +(\w+)")
_MADE_CLASS = re.compile(r"\n([A-Z]\w*[a-z]\w*) *+= *+([\w.]++)\(")
_DOTTED = re.compile(r"(?<![\w.])[A-Za-z_][\w.]*")
_TABLE_OPTION = re.compile(
    r"\n[ \t]++_*+(?:db_|sql_)?(?:table|TABLE|collection)(?:_?name|_?NAME)?_*+ *+(?::[\w \[\]]*+)?= *+"
    r"""f?["']([\w.]++)(["'] *+[+%]|[{%]|["'])"""
)
_FIELD = re.compile(r"^[ \t]+(\w+)[ \t]*(?::[^=\n]*)?=[ \t]*([\w.]+)(?:\[[^\n(]*\])?\(", re.MULTILINE)
_RELATES = re.compile(r"foreign|relat|manytomany|onetoone|onetomany|manytoone|many_to|has_?many|belongs", re.IGNORECASE)
_REVERSE = re.compile(r"""\b(?:related_name|backref|back_populates)\s*=\s*(?:[\w.]+\(\s*)?u?["'](\w+)["']""")
_THROUGH = re.compile(r"""\b(?:secondary|through)\s*=\s*(?:lambda: *)?(?:u?["'])?(?:\w+\.(?!__table__))*(\w+)""")
_WHOLE_MODEL = re.compile(r"\b\w+\b(?!\.[a-z]\w*\b(?!\.))")
"""A word that is no `Order` of `Order.id`: a join's condition names both of its ends."""
_ASSIGNED = re.compile(r"([ \t]*)(\w+)[ \t]*(?::[^=\n]*)?=")
_MEMBER = re.compile(r"\n(?: {4}|\t)(\w+) *[:=]")
_OTHER_MODELS = (
    re.compile(r"class\s+(\w+)\s*(?:<|:|extends)\s*[\w.:\\]*(?:Record|Model|Entity|Table|Document|Record::Base)\b"),
    re.compile(r"@(?:Entity|Table|Document)\b[^{};]{0,300}?\bclass\s+(\w+)"),
    re.compile(r"model +(\w+) *\{"),
    re.compile(r"DbSet<(\w+)>"),
    re.compile(r"type +(\w+) +struct *\{[^}]{0,2000}?(?:gorm|bun|xorm|db)[.:]"),
    re.compile(r"""sequelize\.define\(\s*["'](\w+)"""),
    re.compile(r"""mongoose\.model\(\s*["'](\w+)"""),
)
_SUFFIX = re.compile(r"(?<=[a-z])(?:Model|Entity|Record|Table|Row|Document)$")
_COLUMN = re.compile(r"(?:Field|Column|column)\(")
_MAPS_BY_NAME = re.compile(r"\.__name__\.lower\(|(?:snake|underscore|plural|table)\w*[ (=]+[\w.()]*\.__name__")
_STORES_ROWS = re.compile(r"\b(?:SELECT|INSERT)\b|(?<![a-z])table")
_STORED_KINDS = ("db", "mongo", "dynamodb")


class Model(Struct, frozen=True, order=True, array_like=True):
    """A class, a variable or an attribute whose name means a table."""

    name: str
    resource: Resource
    path: str
    at: int
    """The offset of its definition."""
    role: str
    """`known` to the scan; `declared` by an option of the class; mapped by `convention`; a `relation` to the
    table; or a relation whose `link` table it is."""
    methods: frozenset[str] = frozenset()
    members: frozenset[str] = frozenset()
    """What the body of a `known` class assigns."""

    @property
    def is_class(self) -> bool:
        return self.role not in ("relation", "link")


def find_models(files: Sequence[File], schema: Iterable[SchemaChange], resources: Iterable[Resource]) -> list[Model]:
    """The models of one repository, given its own part of the schema and the resources that it can reach."""
    by_path = {file.document.path: file for file in files}
    known = [model for change in schema if (model := _known(change, by_path.get(change.path)))]
    tables: dict[str, list[Resource]] = defaultdict(list)
    for resource in resources:
        if resource.kind in _STORED_KINDS:
            name = resource.name.rpartition(".")[2]
            tables[_squeezed(name)].append(resource)
            # The label of a Django application may be the name of its folder after a prefix.
            if name.count("_") > 1:
                tables["*" + "".join(name.split("_")[-2:])].append(resource)
    mapped = {(model.path, model.name) for model in known}
    classes = _Classes(files)
    others = [
        model
        for file in files
        if tables
        for model in (
            _in_python(file, tables, classes) if file.document.language is PYTHON else _in_other(file, tables)
        )
        if (model.path, model.name) not in mapped
    ]
    models = [*known, *others]
    return sorted({*models, *_relations(models, by_path, tables)})


def files_by_class(models: Iterable[Model]) -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = defaultdict(frozenset)
    for model in models:
        found[model.name] |= {model.path} if model.is_class else set()
    return found


def _known(change: SchemaChange, file: File | None) -> Model | None:
    """What stands at the line where the scan saw a model: a class, a `Table` in a variable, or a link table's field."""
    if file is None or change.origin != "model" or change.action != "create":
        return None
    start = file.document.start_of_line(change.line)
    if found := _CLASS.search(file.document.line_after(start)):
        scope = file.outline.scope_at(start + found.end())
        methods = frozenset(each.name for each in file.outline.scopes if each.outer is scope)
        members = frozenset(_MEMBER.findall(file.document.code, start, scope.end if scope else start))
        return Model(found[1], change.resource, change.path, start + found.end(), "known", methods, members)
    if found := _ASSIGNED.match(file.document.code, file.outline.statement_at(start).start):
        scope = file.outline.scope_at(start)
        if scope is None or scope.is_class:
            return Model(found[2], change.resource, change.path, found.end(2), "link" if scope else "known")
    return None


def _squeezed(name: str) -> str:
    return name.lower().replace("_", "")


def _conventional(name: str, path: str, tables: Mapping[str, list[Resource]]) -> list[Resource]:
    """`OrderLine` in `shop/` may map `order_line`, `orderlines` or `shop_orderline`. So may `OrderLineModel`."""
    stems = {_squeezed(name), _squeezed(_SUFFIX.sub("", name))}
    forms = {form for stem in stems for form in (stem, *_plurals(stem))}
    folders = _squeezed(path).split("/")[:-1]
    prefixes = ("", *folders, *(f"*{each}" for each in folders))
    return sorted({table for prefix in prefixes for form in forms for table in tables.get(prefix + form, ())})


_IRREGULAR = {"y": "ies", "person": "people", "child": "children", "man": "men", "is": "es", "um": "a", "f": "ves"}
_IRREGULAR |= {"fe": "ves", "ex": "ices", "ix": "ices", "on": "a", "z": "zzes"}


def _plurals(stem: str) -> list[str]:
    irregular = [stem.removesuffix(end) + plural for end, plural in _IRREGULAR.items() if stem.endswith(end)]
    return [f"{stem}s", f"{stem}es", *irregular]


def _in_python(file: File, tables: Mapping[str, list[Resource]], classes: "_Classes") -> Iterator[Model]:
    document, path = file.document, file.document.path
    declared: set[Scope] = set()
    for found in _TABLE_OPTION.finditer(document.text) if "class " in document.text else ():
        scope = file.outline.scope_at(found.end() - 1)
        is_in_class = scope and (scope.is_class or " class " in document.text[scope.header : found.start()])
        if scope and is_in_class and not document.is_comment(found.end() - 1):
            scope = scope.outer if scope.outer and scope.name in ("Meta", "Config", "Settings") else scope
            declared.add(scope)
            name, is_prefix = _squeezed(found[1].rpartition(".")[2]), found[2] not in "\"'"
            fitting = [each for each in tables if name and each.startswith(name)] if is_prefix else [name]
            for table in (table for each in fitting for table in tables.get(each, ())):
                yield Model(scope.name, table, path, scope.header, "declared")
    for found in _CLASS.finditer(document.text):
        if candidates := _conventional(found[1], path, tables):
            scope = file.outline.scope_at(found.end())
            if scope and scope.header == found.end() and scope not in declared and classes.may_be_stored(file, scope):
                yield from (Model(scope.name, table, path, scope.header, "convention") for table in candidates)
    for found in _MADE_CLASS.finditer(document.text):
        candidates = _conventional(found[1], path, tables)
        if candidates and not document.is_comment(found.end(1)) and classes.may_make_models(file, found[2]):
            yield from (Model(found[1], table, path, found.end(1), "convention") for table in candidates)


def _in_other(file: File, tables: Mapping[str, list[Resource]]) -> Iterator[Model]:
    document = file.document
    for pattern in _OTHER_MODELS if document.language.family == "code" else ():
        for found in pattern.finditer(document.text):
            for table in _conventional(found[1], document.path, tables):
                if not document.is_comment(found.start(1)):
                    yield Model(found[1], table, document.path, found.end(1), "convention")


class _Classes:
    """Follows base classes through a repository by their names."""

    def __init__(self, files: Sequence[File]) -> None:
        self._files = [file for file in files if file.document.language is PYTHON]
        self._own = {part.removesuffix(".py") for file in self._files for part in file.document.path.split("/")}
        self._verdicts: dict[Scope, bool] = {}

    @cached_property
    def _definers(self) -> dict[str, list[File]]:
        definers = defaultdict(list)
        for file in self._files:
            for name in set(_CLASS.findall(file.document.text)):
                definers[name].append(file)
        return definers

    def may_be_stored(self, file: File, scope: Scope) -> bool:
        """Whether a base class or a decorator comes from a library that may store it, or makes tables from names."""
        if scope not in self._verdicts:
            self._verdicts[scope] = False
            self._verdicts[scope] = any(self._may_store(file, name) for name in _parents(file, scope))
        return self._verdicts[scope]

    def may_make_models(self, file: File, dotted: str) -> bool:
        """Whether `Invoice = dotted(...)` may make a model: a library's call, or a function beside other models."""
        root = dotted.partition(".")[0]
        origin = file.outline.imports.get(root)
        if origin is None and not file.is_from_unknown_library([root]):
            return any(self.may_be_stored(file, scope) for scope in file.outline.scopes if scope.is_class)
        return (origin or "").partition(".")[0] not in _NO_STORAGE

    def _functions(self, file: File, name: str, origin: str) -> list[str]:
        """The text of the repository's own function that a name stands for, such as a decorator."""
        modules = origin.split(".")[:-1]
        homes = file.repository.modules.get(modules[-1], ()) if modules else (file,)
        scopes = ((home, each) for home in homes for each in home.outline.scopes if each.name == name)
        return [home.document.text[each.header : each.end] for home, each in scopes if not each.outer]

    def _may_store(self, file: File, dotted: str) -> bool:
        root, _, rest = dotted.partition(".")
        origin = file.outline.imports.get(root, "")
        package = origin.partition(".")[0]
        if package in _NO_STORAGE or dotted.endswith("Mixin"):
            return False
        if package in file.repository.scanned_packages and package not in self._own:
            return bool(_COLUMN.search(file.document.text))
        if package in file.repository.unknown_packages or (package and package not in self._own):
            return True
        name = (rest or origin or root).rpartition(".")[2]
        homes = self._definers.get(name, [])
        homes = [file] if not origin and any(home is file for home in homes) else homes
        found = [(home, each) for home in homes for each in home.outline.scopes if each.is_class and each.name == name]
        if not found and (bodies := self._functions(file, name, origin)):
            return any(_STORES_ROWS.search(body) or "Base" in body or "Model" in body for body in bodies)
        if not found:
            # `db.Model`, or a base that a call returned. A name that comes from nowhere is a builtin.
            is_assigned = re.search(rf"^{root} *=", file.document.code, re.MULTILINE)
            return bool(origin or is_assigned or "*" in file.outline.imports) and not hasattr(builtins, name)
        return any(_maps_by_name(home, scope) or self.may_be_stored(home, scope) for home, scope in found)


def _parents(file: File, scope: Scope) -> list[str]:
    """The dotted names of a class's bases, metaclass and decorators."""
    code = file.document.code
    end = file.document.end_of_brackets(scope.header) if code.startswith("(", scope.header) else scope.header
    bases = re.sub(r"\[[^()]*\]|\bmetaclass\s*=|\w+\s*=[^,]*", "", code[scope.header : end])
    return [*_DOTTED.findall(bases), *re.findall(r"@([\w.]+)", code[scope.start : scope.header])]


def _maps_by_name(file: File, scope: Scope) -> bool:
    body = file.document.text[scope.header : scope.end]
    return bool(_MAPS_BY_NAME.search(body) and _STORES_ROWS.search(body))


def _relations(
    models: Sequence[Model], files: Mapping[str, File], tables: Mapping[str, list[Resource]]
) -> Iterator[Model]:
    """The attributes through which one model reaches another's table, and the link tables of unknown ORMs."""
    by_name: dict[str, list[Model]] = defaultdict(list)
    for model in models:
        if model.is_class:
            by_name[model.name].append(model)
    link_fields = {(each.path, each.name, each.at): [each.resource] for each in models if each.role == "link"}
    for model in (model for named in by_name.values() for model in named):
        file = files[model.path]
        scope = file.outline.scope_at(model.at)
        for field in _FIELD.finditer(file.document.code, scope.header, scope.end) if scope else ():
            if not _RELATES.search(field[2]):
                continue
            declaration = file.document.text[field.end(1) : file.document.end_of_brackets(field.end() - 1)]
            targets = [each for word in _WHOLE_MODEL.findall(declaration) for each in by_name.get(word, ())]
            at = field.end(1)
            through = _THROUGH.search(declaration)
            links = [each.resource for each in by_name.get(through[1], ())] if through else []
            links += tables.get(_squeezed(through[1]), ()) if through and not links else ()
            links += link_fields.get((model.path, field[1], at), ())
            yield from (Model(field[1], table, model.path, at, "link") for table in links)
            for target in targets:
                role = "link" if through and through[1] == target.name else "relation"
                yield Model(field[1], target.resource, model.path, at, role)
            default = model.name.lower() + ("" if "onetoone" in field[2].lower() else "_set")
            for reverse in _REVERSE.findall(declaration) or [default]:
                yield Model(reverse, model.resource, model.path, at, "relation")
                for table in links:
                    yield Model(reverse, table, model.path, at, "link")
            if model.role != "known" and "many" in field[2].lower():
                for table in _link_tables(model, field[1], declaration, targets, tables):
                    yield Model(model.name, table, model.path, model.at, "convention")


def _link_tables(
    model: Model, field: str, declaration: str, targets: Sequence[Model], tables: Mapping[str, list[Resource]]
) -> list[Resource]:
    """A link table is named after its two ends, or after one end and the field."""
    ours = {model.name, model.resource.name}
    theirs = {field, *(name for target in targets for name in (target.name, target.resource.name))}
    pairs = [pair for one in ours for other in theirs for pair in (one + other, other + one)]
    names = [*pairs, *(f"{pair}through" for pair in pairs), *_THROUGH.findall(declaration)]
    return [table for name in names for table in tables.get(_squeezed(name), ())]
