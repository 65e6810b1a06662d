"""Classes that a package hands one row at a time: feeds, sitemaps, tables, search indexes, exports and API types."""

from collections.abc import Iterator
from dataclasses import dataclass

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import RUN_TIME, Arguments, Class, Instance, Value, options, union
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.emit import LAZY_LOAD
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import defines, line_of, strings
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word, literal_text


@dataclass(frozen=True)
class _Kind:
    package: str
    base: str
    """How the name of the base class ends."""
    given_row: tuple[str, ...]
    """How the names start of the methods that take a row."""
    reads: str = ""
    """Why the class alone may cause a read of its model and of the relations that it lists."""


_FEED = _Kind("django.contrib.", "Feed", ("item_",))
_GRAPHENE = _Kind("graphene_django.", "DjangoObjectType", ("resolve_",), "GraphQL type")
_KINDS = (
    _FEED,
    _GRAPHENE,
    _Kind("django.contrib.", "Sitemap", ("location", "lastmod", "changefreq", "priority")),
    _Kind("django_tables2.", "Table", ("render_", "value_")),
    _Kind("haystack.", "SearchIndex", ("prepare",), "search index"),
    _Kind("django_elasticsearch_dsl.", "Document", ("prepare",), "search index"),
    _Kind("import_export.", "ModelResource", ("dehydrate_", "before_save_instance", "after_save_instance"), "export"),
    _Kind("ninja.", "ModelSchema", ("resolve_",), LAZY_LOAD),
)
_OPTIONS = ("Meta", "Django", "Config")


class Presenters(Part):
    def __init__(self, orm: DjangoOrm, managers: Managers) -> None:
        self._orm = orm
        self._managers = managers
        self._kinds: dict[ClassInfo, _Kind] = {}
        self._asking: set[ClassInfo] = set()

    def note_class(self, cls: ClassInfo) -> bool:
        for kind in _KINDS:
            if any(base.startswith(kind.package) and base.endswith(kind.base) for base in cls.external_bases):
                self._kinds[cls] = kind
        return cls in self._kinds

    def _returned(self, cls: ClassInfo, method: str) -> tuple[Value, ...]:
        if not defines(cls, method) or cls in self._asking:
            return ()
        self._asking.add(cls)
        try:
            frame = self._orm.world.scratch(cls.module)
            result = frame.call(frame.attribute(Instance(cls), method), Arguments(more_positional=RUN_TIME))
            return options(frame.element(result) if method == "items" else result)
        finally:
            self._asking.discard(cls)

    def _models(self, cls: ClassInfo) -> list[Model]:
        catalog = self._orm.catalog
        declared = [*(each.member("model") for each in _options(cls)), *self._returned(cls, "get_model")]
        found = [*map(catalog.of_value, declared), *map(catalog.of_row, self._returned(cls, "items"))]
        return [model for model in dict.fromkeys(found) if model and not model.is_unknown]

    def _rows(self, models: list[Model]) -> Value | None:
        return union(map(self._orm.row, models)) if models else None

    def parameter(self, frame: Frame, cls: ClassInfo, function: Function, name: str, deps: int) -> Value | None:
        kind = self._kinds.get(cls)
        names = [each.name for each in function.node.parameters]
        is_first = names[function.binding != "function" :][:1] == [name]
        if kind is None or not (name == "record" if kind.base == "Table" else is_first):
            return None
        if function.name.startswith(kind.given_row):
            return self._rows(self._models(cls)) if kind is not _GRAPHENE or function.binding == "function" else None
        if kind is _FEED and name == "obj":
            return self._rows(list(filter(None, map(self._orm.catalog.of_row, self._returned(cls, "get_object")))))
        return None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        """Graphene passes a resolver the row in place of `self`."""
        function = frame.function
        if type(receiver) is not Instance or self._kinds.get(receiver.cls) is not _GRAPHENE:
            return None
        rows = self._rows(self._models(receiver.cls)) if function and function.name.startswith("resolve_") else None
        return frame.attribute(rows, name) if rows else None

    def _declare_columns(self, cls: ClassInfo) -> None:
        """A table's column reads the relations along its `accessor`, or the one that it is named after."""
        for statement in cls.node.body:
            match statement:
                case nodes.Assign([nodes.Name(name)], nodes.Call(column, keywords=keywords), line=line):
                    if last_word(column).endswith("Column"):
                        written = next((each.value for each in keywords if each.name == "accessor"), None)
                        wrapped = written.args[0] if type(written) is nodes.Call and written.args else written
                        self._read_column(cls, line, literal_text(wrapped) if written else name)

    def _read_column(self, cls: ClassInfo, line: int, accessor: str) -> None:
        path = accessor.replace(".", "__").split("__")
        steps = [each for model in self._models(cls) for each in self._orm.relations.walk(model, path, attributes=True)]
        tables = dict.fromkeys(table for each in steps for table in each.models if not table.abstract)
        self._orm.touch(self._orm.world.frame(cls.module, line), tables, "SELECT", "presenter", may=LAZY_LOAD)

    def finish(self) -> None:
        for cls, kind in list(self._kinds.items()):
            if kind.base == "Table" and cls.module.tree is self._orm.world.tree:
                self._declare_columns(cls)
            for model in self._models(cls) if kind.reads and cls.module.tree is self._orm.world.tree else ():
                for holder in _options(cls) if any(name in cls.members for name in _OPTIONS) else ():
                    frame = self._orm.world.frame(holder.module, line_of(holder, "model"))
                    tables = [
                        *(() if kind.reads == LAZY_LOAD else model.with_parents),
                        *self._shown(cls, holder, model),
                    ]
                    self._orm.touch(frame, dict.fromkeys(tables), "SELECT", "presenter", may=kind.reads)

    def _shown(self, cls: ClassInfo, holder: ClassInfo, model: Model) -> Iterator[Model]:
        """The tables behind the relations that a class lists. A key alone needs none, except in GraphQL."""
        listed = [
            name for option in ("fields", "only_fields", "model_fields") for name in strings(holder.member(option))
        ]
        for name in model.all_fields() if listed == ["__all__"] else listed:
            is_whole = self._kinds[cls] is _GRAPHENE or "__" in name or name in cls.annotations
            for step in self._orm.relations.walk(model, name.split("__"), attributes=True):
                if (step.many or is_whole) and not defines(cls, f"resolve_{name}"):
                    yield from (each for each in step.models if not each.abstract)


def _options(cls: ClassInfo) -> list[ClassInfo]:
    return [each.info for each in map(cls.member, _OPTIONS) if type(each) is Class]
