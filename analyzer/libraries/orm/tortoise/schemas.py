"""`tortoise.contrib.pydantic`: a schema made from a model loads the relations that it includes."""

from collections.abc import Iterator
from functools import cached_property

from analyzer.evaluate.domain.values import RUN_TIME, Arguments, Class, Const, Handle, Value, handle, options
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.active.queries import Queries
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.query import string_set
from analyzer.libraries.orm.core.reading import is_false, strings

SCHEMA = "tortoise.schema"
LOADERS = frozenset({"from_tortoise_orm", "from_queryset", "from_queryset_single"})
_DEFAULT_DEPTH = 3


class Schemas:
    def __init__(self, queries: Queries) -> None:
        self._queries = queries
        self._catalog = queries.catalog

    def create(self, given: Arguments) -> Handle:
        """`pydantic_model_creator` or `pydantic_queryset_creator`."""
        model = self._catalog.of_value(given.get(0, "cls")) or self._catalog.unknown()
        chosen = {name: string_set(strings(given.get(None, name))) for name in ("include", "exclude")}
        return handle(SCHEMA, {"model": Const(model.key), **chosen}, typed=True)

    def load(self, frame: Frame, schema: Handle, given: Arguments) -> Value:
        subject = given.get(0, "obj", "queryset") or RUN_TIME
        frame.needs_type(subject)
        for query in filter(None, map(self._queries.of, options(subject))):
            self._queries.run(frame, query)
        model = self._catalog.by_key(schema.get("model"))
        chosen = strings(schema.get("include")), strings(schema.get("exclude"))
        for relation in self._included([model], *chosen) if self._knows_relations else ():
            self._queries.orm.touch(frame, relation.models, "SELECT", "pydantic", may="included in the schema")
        return RUN_TIME

    @cached_property
    def _knows_relations(self) -> bool:
        """A schema has relations only if `Tortoise.init_models` has resolved them before it is made."""
        world = self._catalog.world
        return any(b"init_models" in (world.tree.read(module.path) or b"") for module in world.modules())

    def _included(self, path: list[Model], include: list[str], exclude: list[str]) -> Iterator[Relation]:
        """The relations of the last model on a path, and theirs in turn. `a.b` names the relation `b` beyond `a`."""
        model = path[-1]
        include, exclude = include + strings(_option(model, "include")), exclude + strings(_option(model, "exclude"))
        depth = _option(path[0], "max_recursion")
        if len(path) > (depth.value if type(depth) is Const and type(depth.value) is int else _DEFAULT_DEPTH):
            return
        for relation in self._queries.relations.of(model):
            is_chosen = not include or any(each.partition(".")[0] == relation.name for each in include)
            is_backward = relation.key_in == "target" and not (model.cls and relation.name in model.cls.annotations)
            if not relation.name or not is_chosen or relation.name in exclude or relation.target in path:
                continue
            if not is_backward or not is_false(_option(model, "backward_relations")):
                yield relation
                yield from self._included(
                    [*path, relation.target], _beyond(relation, include), _beyond(relation, exclude)
                )


def _option(model: Model, name: str) -> Value | None:
    meta = model.cls.member("PydanticMeta") if model.cls else None
    return meta.info.member(name) if type(meta) is Class else None


def _beyond(relation: Relation, paths: list[str]) -> list[str]:
    return [rest for first, _, rest in (path.partition(".") for path in paths) if first == relation.name and rest]
