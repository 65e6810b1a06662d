"""django-reversion, which stores a copy of each registered row that is saved while a revision is open."""

from collections.abc import Iterator

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import strings
from analyzer.libraries.orm.django.catalog import Catalog
from analyzer.libraries.orm.django.relations import Relations
from analyzer.syntax import nodes
from analyzer.syntax.reading import decorator_words, words_in

OPENS = "create_revision"


class Revisions:
    def __init__(self, catalog: Catalog, relations: Relations) -> None:
        self._catalog = catalog
        self._relations = relations
        self._opening: set[Function | None] = set()

    @property
    def tables(self) -> list[Model]:
        return [self._catalog.named("reversion.Revision"), self._catalog.named("reversion.Version")]

    def note_opened(self, frame: Frame) -> None:
        self._opening.add(frame.function)

    def read_to_copy(self, frame: Frame, model: Model) -> Iterator[Model]:
        """The tables that copying a row reads: its many-to-many fields, and the relations listed under `follow`."""
        function, cls = frame.function, model.cls
        if function is None or cls is None or not cls.node.decorators:
            return
        if function not in self._opening and OPENS not in decorator_words(function.node):
            return
        for decorator in (each.value for each in cls.node.decorators):
            if list(words_in(decorator))[:2] in (["register", "reversion"], ["register", "revisions"]):
                keywords = decorator.keywords if type(decorator) is nodes.Call else []
                scope = self._catalog.world.scratch(cls.module)
                names = [name for v in keywords if v.name == "follow" for name in strings(scope.evaluate(v.value))]
                names += [name for name, v in model.all_fields().items() if v.kind == "many" and v.through is None]
                for relation in filter(None, (self._relations.get(model, name) for name in names)):
                    yield from relation.models
