"""Types an untyped variable by its name and by all that its function reads from it: `basket` in `basket.lines`."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import Member, Param, Unknown, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.emit import NAMED_AFTER
from analyzer.libraries.orm.core.guesses import guessing, marked
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.orm import Orm
from analyzer.syntax import nodes
from analyzer.syntax.reading import children, words_in

_WORDS_FOR_ROWS = frozenset({"obj", "instance", "item", "row", "record", "entry"})
BY_PATH = "every model with this attribute has it as this relation"
OF_COLLECTIONS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))


class Variables(ABC):
    inherited: frozenset[str] = frozenset()
    """The attributes that a row may have without its class showing them, and which so tell nothing."""

    def __init__(self, orm: Orm) -> None:
        self._orm = orm
        self._having: dict[str, list[Model]] = {}
        """The models that have each attribute."""
        self._leading_on: set[str] = set()
        """The attributes that may lead to a query: relations, methods and properties."""
        self._uses: dict[Function, Uses] = {}
        self._models: dict[tuple[Function, str], tuple[Model | None, str]] = {}

    @abstractmethod
    def _may_hold_row(self, frame: Frame, value: Value) -> bool:
        """Whether an untyped value in a frame may be a row of today's models."""

    @abstractmethod
    def _meant_by(self, word: str) -> list[Model]:
        """The models that a variable's name may stand for, other than the one of that name."""

    def _querying(self, model: Model, methods: set[str]) -> set[str]:
        """The attributes besides relations that are worth following."""
        return methods

    def _from_packages(self, model: Model) -> set[str]:
        """The methods and properties that a model has from classes which were not scanned."""
        return set()

    def _only(self, models: list[Model]) -> Model | None:
        """The one model that some candidates amount to."""
        return only_model(models)

    def watch(self) -> None:
        """Has the interpreter ask about the models' attributes when they are read from a value of unknown type."""
        orm = self._orm
        for model in orm.catalog.installed():
            relations = {each.name for each in orm.relations.of(model)} - {""}
            classes = model.cls.mro if model.cls else []
            methods = {method.name for cls in classes for method in cls.methods} | self._from_packages(model)
            others = {name for cls in classes for name in (*cls.members, *cls.assigners, *cls.annotations)}
            columns = {name + suffix for name in model.all_fields() for suffix in ("", "_id")}
            for name in () if model.stored_in else relations | methods | others | columns:
                self._having.setdefault(name, []).append(model)
            for name in (
                (relations | self._querying(model, methods)) - self._leading_on - self.inherited - OF_COLLECTIONS
            ):
                self._leading_on.add(name)
                orm.world.watch(name)

    def read(self, frame: Frame, receiver: Value, attribute: str) -> Value | None:
        """An attribute of an untyped value, if its use tells the model."""
        owner = self._owner_of(frame, receiver, attribute) or self._any_owner_of(frame, receiver, attribute)
        if owner is None or (owner[1] not in ("", NAMED_AFTER) and self._leads_elsewhere(frame, owner[0], attribute)):
            return None
        model, guess = owner
        frame.needs_type(receiver)
        with guessing(frame, guess):
            return marked(frame.attribute(self._row(model), attribute), guess)

    def _leads_elsewhere(self, frame: Frame, model: Model, attribute: str) -> bool:
        """Whether `x.customer` is no relation here, since the function reads from it only what a customer lacks."""
        relation, uses = self._orm.relations.get(model, attribute), self._uses_in(frame)
        target = relation.target if relation and not relation.many else None
        if uses is None or target is None or target.cls is None or target.abstract or target.partial:
            return False
        owners = uses.owners.get((frame.line, attribute), ())
        beyond = {name for each in owners for name in uses.read.get(f"{each}.{attribute}", ())}
        family = {target, *map(self._orm.catalog.model, target.cls.descendants())}
        return (
            bool(beyond)
            and OF_COLLECTIONS.isdisjoint(beyond)
            and target.cls.member("__getattr__") is None
            and not any(name in self.inherited or name.startswith(("_", "get_")) for name in beyond)
            and all(family.isdisjoint(self._having.get(name, ())) for name in beyond)
        )

    def _row(self, model: Model) -> Value:
        return self._orm.row(model)

    def _uses_in(self, frame: Frame) -> "Uses | None":
        function = frame.function
        if function is not None and function not in self._uses:
            self._uses[function] = Uses(function.node)
        return self._uses[function] if function else None

    def _owner_of(self, frame: Frame, receiver: Value, attribute: str) -> tuple[Model, str] | None:
        """The model of the untyped value from which the line in hand reads an attribute, and why if it is a guess."""
        function = frame.function
        uses = self._uses_in(frame) if attribute in self._leading_on and self._may_hold_row(frame, receiver) else None
        if function is None or uses is None:
            return None
        variables = uses.owners.get((frame.line, attribute), ())
        if len(variables) != 1:
            return None
        (variable,) = variables
        if (function, variable) not in self._models:
            self._models[function, variable] = self._fitting(variable, uses.read[variable]) if variable else (None, "")
        model, guess = self._models[function, variable]
        having = self._having.get(attribute, ())
        is_base = model and model.abstract and any(each.cls and model.cls in each.cls.mro for each in having)
        return (model, guess) if model and (is_base or model in having) else None

    def _any_owner_of(self, frame: Frame, receiver: Value, attribute: str) -> tuple[Model, str] | None:
        """Any model that fits `x` in `x.customer.name`, if `customer` leads from each to one model with a `name`."""
        uses = self._uses.get(frame.function) if frame.function else None
        variables = uses.owners.get((frame.line, attribute), ()) if uses else ()
        if uses is None or len(variables) != 1 or not self._may_hold_row(frame, receiver):
            return None
        (variable,) = variables
        beyond = uses.read.get(f"{variable}.{attribute}", set()) - self.inherited
        if not variable or not beyond or attribute not in self._leading_on:
            return None
        needed = uses.read[variable] - self.inherited
        if len(needed) < 2 and variable not in _WORDS_FOR_ROWS:
            return None
        having = self._having.get(attribute, ())
        fitting = [v for v in having if all(v in self._having.get(name, ()) for name in needed)]
        relations = [self._orm.relations.get(model, attribute) for model in fitting]
        targets = {each.target if each and not each.many else None for each in relations}
        agree = len(targets) == 1 and all(targets.issubset(self._having.get(name, ())) for name in beyond)
        return (fitting[0], BY_PATH) if agree else None

    def _fitting(self, variable: str, read: set[str]) -> tuple[Model | None, str]:
        names = {each for each in read - self.inherited if not each.endswith("_display")}
        counts = Counter(model for name in names for model in self._having.get(name, ()))
        last = variable.rpartition(".")[2].strip("_").lower()
        words = last.split("_")
        endings = {"".join(words[start:]) for start in range(len(words))}
        targets = self._meant_by(last)
        # A row may also have attributes that a query annotated it with, so an exact name outweighs a few strangers.
        named = [each for each in counts if each in targets or each.name.lower() == "".join(words)]
        named = [each for each in named if 3 * counts[each] >= 2 * len(names)]
        complete = [each for each in counts if counts[each] == len(names)]
        named = named or [each for each in complete if each.name.lower() in endings]
        by_attributes = self._only(complete) if len(names) >= 2 else None
        if not named:
            return by_attributes, ""
        best = [each for each in named if counts[each] == max(counts[other] for other in named)]
        exact = [each for each in best if each.name.lower() == "".join(words)]
        model = self._only(best) or self._only([each for each in best if each.app in words]) or self._only(exact)
        return model, "" if model is by_attributes else NAMED_AFTER


class Uses:
    """The attributes that a function reads and sets on each variable, or from each path such as `self.order`."""

    def __init__(self, function: nodes.FunctionDef) -> None:
        self.read: dict[str, set[str]] = defaultdict(set)
        self.owners: dict[tuple[int, str], set[str]] = defaultdict(set)
        """What each attribute is read from on each line. Anything but a path is the empty string."""
        self.assigned: dict[str, set[str]] = defaultdict(set)
        self.setters: dict[tuple[int, str], set[str]] = defaultdict(set)
        """As `owners`, for the attributes that are set."""
        self.arguments: dict[tuple[int, str], set[str]] = defaultdict(set)
        """What each method is given first on each line."""
        self.constructed: set[str] = set()
        """The variables that hold what the function itself constructs."""
        waiting: list[nodes.Node] = [*function.body]
        while waiting:
            node = waiting.pop()
            if type(node) is nodes.Attribute:
                self.read[_path(node.value)].add(node.attr)
                self.owners[node.line, node.attr].add(_path(node.value))
            elif type(node) is nodes.Call and type(node.func) is nodes.Attribute and node.args:
                self.arguments[node.line, node.func.attr].add(_path(node.args[0]))
            elif type(node) is nodes.Assign or type(node) is nodes.AugAssign:
                self._note_assignment(node)
            assigned = node.targets if type(node) is nodes.Assign else []
            waiting += [
                each.value if type(each) is nodes.Attribute and each in assigned else each for each in children(node)
            ]

    def _note_assignment(self, node: nodes.Assign | nodes.AugAssign) -> None:
        for target in node.targets if isinstance(node, nodes.Assign) else [node.target]:
            if is_construction(node.value):
                self.constructed.add(_path(target))
            if type(target) is nodes.Attribute:
                self.assigned[_path(target.value)].add(target.attr)
                self.setters[node.line, target.attr].add(_path(target.value))

    def used(self, variable: str) -> set[str]:
        return self.read[variable] | self.assigned[variable]


def is_construction(node: nodes.Expr | None) -> bool:
    name = next(words_in(node), "") if type(node) is nodes.Call else ""
    return name[:1].isupper() or name in ("cls", "type", "__class__")


def _path(node: nodes.Expr) -> str:
    if type(node) is nodes.Attribute:
        return f"{start}.{node.attr}" if (start := _path(node.value)) else ""
    return node.id if type(node) is nodes.Name else ""


def only_model(models: list[Model]) -> Model | None:
    """The one model in a list, not counting the children of another, which have its fields too."""
    nearest = [model for model in models if not any(parent in models for parent in model.parents)]
    return nearest[0] if len(nearest) == 1 else None


def package_of(value: Value) -> str:
    """The dotted name of what made a value, if a package did, as an API client makes its `customer`."""
    while type(value) is Member:
        value = value.receiver
    return value.origin if type(value) is Unknown else ""


def is_annotated(frame: Frame, value: Value) -> bool:
    """Whether an untyped value is read from an annotated parameter, whose type is then no model."""
    while type(value) is Member:
        value = value.receiver
    parameters = frame.function.node.parameters if frame.function else []
    return type(value) is Param and any(each.annotation and each.name == value.name for each in parameters)
