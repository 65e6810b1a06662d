"""Tells the model of an untyped value from the fields that the code uses on it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import Member, Unknown, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.emit import NAMED_AFTER
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import children, variable_name
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.project import in_migration
from analyzer.syntax import nodes

BY_FIELDS = "the only model with the fields used here"
BY_LOOKUPS = "the only model with these lookups"
_ON_EVERY_ROW = frozenset({"id", "pk", "save", "asave", "delete", "adelete", "refresh_from_db", "full_clean", "_meta"})
_OF_COLLECTIONS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))
_OF_USERS = frozenset(
    {"is_authenticated", "is_anonymous", "has_perm", "has_perms", "get_full_name", "get_username", "get_short_name"}
    | {"set_password", "check_password", "set_unusable_password", "has_usable_password", "email_user"}
)


class Variables:
    """Types `basket` in `basket.lines` by the variable's name and by all that its function reads from it."""

    def __init__(self, orm: DjangoOrm) -> None:
        self._orm = orm
        self._having: dict[str, list[Model]] = {}
        """The models that have each attribute."""
        self._leading_on: set[str] = set()
        """The attributes that may lead to a query: relations, methods and properties."""
        self._uses: dict[Function, _Uses] = {}
        self._models: dict[tuple[Function, str], tuple[Model | None, str]] = {}

    def watch(self) -> None:
        """Has the interpreter ask about the models' attributes when they are read from a value of unknown type."""
        orm = self._orm
        for model in orm.catalog.installed():
            relations = {each.name for each in orm.relations.of(model)} - {""}
            classes = model.cls.mro if model.cls else []
            methods = {method.name for cls in classes for method in cls.methods}
            others = {name for cls in classes for name in (*cls.members, *cls.assigners)}
            columns = {name + suffix for name in model.all_fields() for suffix in ("", "_id")}
            for name in () if model.stored_in else relations | methods | others | columns:
                self._having.setdefault(name, []).append(model)
            for name in (relations | methods) - self._leading_on - _ON_EVERY_ROW - _OF_COLLECTIONS:
                self._leading_on.add(name)
                orm.world.watch(name)

    def owner_of(self, frame: Frame, receiver: Value, attribute: str) -> tuple[Model, str] | None:
        """The model of the untyped value from which the line in hand reads an attribute, and why if it is a guess."""
        function = frame.function
        if function is None or attribute not in self._leading_on or _is_from_a_package(receiver):
            return None
        if in_migration(frame.module):
            # Today's models do not say what the tables were then.
            return None
        if function not in self._uses:
            self._uses[function] = _Uses(function.node)
        uses = self._uses[function]
        variables = uses.owners.get((frame.line, attribute), ())
        if len(variables) != 1:
            return None
        (variable,) = variables
        if (function, variable) not in self._models:
            self._models[function, variable] = self._fitting(variable, uses.read[variable]) if variable else (None, "")
        model, guess = self._models[function, variable]
        return (model, guess) if model and model in self._having.get(attribute, ()) else None

    def _fitting(self, variable: str, read: set[str]) -> tuple[Model | None, str]:
        names = {each for each in read - _ON_EVERY_ROW - _OF_USERS if not each.endswith("_display")}
        counts = Counter(model for name in names for model in self._having.get(name, ()))
        last = variable.rpartition(".")[2].strip("_").lower()
        words = last.split("_")
        endings = {"".join(words[start:]) for start in range(len(words))}
        targets = [each.target for each in self._orm.relations.unambiguous(last) if not each.many]
        targets += [self._orm.catalog.user()] if last == "user" else []
        # A row may also have attributes that a query annotated it with, so an exact name outweighs a few strangers.
        named = [each for each in counts if each in targets or each.name.lower() == "".join(words)]
        named = [each for each in named if 3 * counts[each] >= 2 * len(names)]
        complete = [each for each in counts if counts[each] == len(names)]
        named = named or [each for each in complete if each.name.lower() in endings]
        by_attributes = _only(complete) if len(names) >= 2 else None
        if not named:
            return by_attributes, ""
        best = [each for each in named if counts[each] == max(counts[other] for other in named)]
        model = _only(best) or _only([each for each in best if each.app in words])
        return model, "" if model is by_attributes else NAMED_AFTER


class _Uses:
    """The attributes that a function reads from each variable, or from each path such as `self.order`."""

    def __init__(self, function: nodes.FunctionDef) -> None:
        self.read: dict[str, set[str]] = defaultdict(set)
        self.owners: dict[tuple[int, str], set[str]] = defaultdict(set)
        """What each attribute is read from on each line. Anything but a path is the empty string."""
        waiting: list[nodes.Node] = [*function.body]
        while waiting:
            node = waiting.pop()
            if type(node) is nodes.Attribute:
                self.read[_path(node.value)].add(node.attr)
                self.owners[node.line, node.attr].add(_path(node.value))
            assigned = node.targets if type(node) is nodes.Assign else []
            waiting += [
                each.value if type(each) is nodes.Attribute and each in assigned else each for each in children(node)
            ]


def _path(node: nodes.Expr) -> str:
    if type(node) is nodes.Attribute:
        return f"{start}.{node.attr}" if (start := _path(node.value)) else ""
    return node.id if type(node) is nodes.Name else ""


def _is_from_a_package(value: Value) -> bool:
    """Whether a value was made by a package other than Django, as an API client's `customer` is."""
    while type(value) is Member:
        value = value.receiver
    return type(value) is Unknown and not value.origin.startswith(("django", "rest_framework")) and bool(value.origin)


def model_of_variable(orm: DjangoOrm, frame: Frame, method: str) -> Model | None:
    """For the call `x.method()` being evaluated, the one model that has every attribute used on `x` here.

    At least two of them must be fields, or one if the variable is named after the model.
    """
    body = frame.function.node.body if frame.function else []
    uses = [each for statement in body for each in _variable_attributes(statement)]
    called = {variable for variable, name, line in uses if (name, line) == (method, frame.line)}
    if len(called) != 1:
        return None
    variable = called.pop()
    names = {name for each, name, _ in uses if each == variable} - _ON_EVERY_ROW
    fitting = [
        model
        for model in orm.catalog.installed()
        if not model.stored_in
        and all(_is_field(orm, model, name) or _is_member(model, name) for name in names)
        and sum(_is_field(orm, model, name) for name in names) + _is_named_after(variable, model) >= 2
    ]
    return _only([model for model in fitting if _is_named_after(variable, model)] or fitting)


def model_named(orm: DjangoOrm, value: Value) -> Model | None:
    """The model that an untyped variable or attribute is named after: by a relation to it, or by its own name."""
    name = variable_name(value).lstrip("_")
    if not name:
        return None
    targets = {each.target for each in orm.relations.unambiguous(name) if not each.many}
    if targets:
        return targets.pop() if len(targets) == 1 else None
    if name == "user":
        return orm.catalog.user()
    return _only([model for model in orm.catalog.installed() if model.name.lower() == name.replace("_", "")])


def model_of_lookups(orm: DjangoOrm, lookups: Collection[str]) -> Model | None:
    """The one model on which some lookups are valid, if one of them crosses a relation to a field beyond it."""
    paths = [lookup.split("__") for lookup in lookups]

    def crosses(model: Model, path: list[str]) -> bool:
        relation = orm.relations.step(model, path[0])
        return bool(relation and path[1:] and _starts_a_lookup(orm, relation.target, path[1]))

    return _only(
        [
            model
            for model in orm.catalog.installed()
            if not model.stored_in
            and any(crosses(model, path) for path in paths)
            and all(path[0] in ("id", "pk") or _starts_a_lookup(orm, model, path[0]) for path in paths)
        ]
    )


def model_with_relations(orm: DjangoOrm, paths: Collection[str]) -> Model | None:
    """The one model that has the relations with which some paths start, as those given to `prefetch_related`."""
    starts = [path.partition("__")[0] for path in paths]
    owners = dict.fromkeys(each.owner for each in orm.relations.named(starts[0])) if starts else {}
    return _only([model for model in owners if all(orm.relations.get(model, name) for name in starts)])


def _only(models: list[Model]) -> Model | None:
    """The one model in a list, not counting the children of another, which have its fields too."""
    nearest = [model for model in models if not any(parent in models for parent in model.parents)]
    return nearest[0] if len(nearest) == 1 else None


def _starts_a_lookup(orm: DjangoOrm, model: Model, name: str) -> bool:
    return bool(orm.catalog.declaring(model, name) or orm.relations.step(model, name))


def _is_field(orm: DjangoOrm, model: Model, name: str) -> bool:
    return bool(orm.catalog.declaring(model, name) or orm.relations.get(model, name))


def _is_member(model: Model, name: str) -> bool:
    return model.cls is not None and model.cls.member(name) is not None


def _is_named_after(variable: str, model: Model) -> bool:
    return variable.replace("_", "").lower().endswith(model.name.lower())


def _variable_attributes(node: nodes.Node) -> Iterator[tuple[str, str, int]]:
    if type(node) is nodes.Attribute and type(node.value) is nodes.Name:
        yield node.value.id, node.attr, node.line
    for child in children(node):
        yield from _variable_attributes(child)
