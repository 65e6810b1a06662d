"""The columns that a template reads from the rows in its context."""

from collections.abc import Iterator, Sequence

from analyzer.evaluate.domain.values import Instance, Map, Value, possibilities
from analyzer.evaluate.library import World
from analyzer.flows.columns import LooseAttribute
from analyzer.flows.location import Location
from analyzer.libraries.orm.core.columns.names import Names
from analyzer.libraries.orm.core.columns.recorder import READ, Recorder, Spot
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.orm import Rendering
from analyzer.templates import EACH, Chain

_TO_A_ROW = frozenset({EACH, "first", "last", "get", "latest", "earliest", "0"})


class TemplateColumns:
    """Goes by the values that the interpreter found for a chain's steps, and by the models' relations beyond those."""

    def __init__(self, world: World, orms: Sequence[Names], recorder: Recorder) -> None:
        self._world = world
        self._orms = orms
        self._recorder = recorder
        self._everywhere: dict[tuple[str, ...], Value | None] = {}

    def read(self, rendering: Rendering, chains: Sequence[Chain]) -> None:
        known = dict(rendering.values)
        for chain in chains:
            spot = Spot(rendering.module, rendering.line, (chain.path, chain.line))
            for names in self._orms:
                for step, models in self._steps(names, rendering, known, chain):
                    found = [each for model in models for each in names.attribute(model, step)]
                    self._recorder.add(spot, found, READ, names.rule("template"))
                    place = Location(self._world.tree.name, chain.path, chain.line)
                    self._world.note_attribute(LooseAttribute(place, step, is_typed=True))

    def _steps(
        self, names: Names, rendering: Rendering, known: dict[tuple[str, ...], Value], chain: Chain
    ) -> Iterator[tuple[str, list[Model]]]:
        """Each attribute that is read from an object of known type, with the models that the object may be."""
        rows: list[Model] = []
        collections: list[Model] = []
        for depth, step in enumerate(chain.steps):
            path = (chain.variable, *chain.steps[:depth])
            value = known.get(path) or self._in_every_template(names, rendering, path)
            values = possibilities(value) if value else []
            rows = [model for each in values for model in names.models_of(each)] or rows
            if step.isidentifier() and (rows or (values and all(type(each) in (Instance, Map) for each in values))):
                yield step, rows
            relations = list(filter(None, (names.relations.get(model, step) for model in rows)))
            rows = [model for each in relations if not each.many for model in names.real(each.target)]
            if step in _TO_A_ROW:
                rows, collections = collections, []
            collections += [model for each in relations if each.many for model in names.real(each.target)]

    def _in_every_template(self, names: Names, rendering: Rendering, path: tuple[str, ...]) -> Value | None:
        """A variable such as `request`, or one of its attributes."""
        key = (names.catalog.orm, *path)
        if key not in self._everywhere and len(path) <= 2:
            frame = self._world.scratch(rendering.module)
            value = names.dialect.template_variable(frame, path[0])
            is_row = value is not None and names.models_of(value)
            if len(path) == 2:
                value = frame.attribute(value, path[1]) if value and not is_row else None
            self._everywhere[key] = value
        return self._everywhere.get(key)
