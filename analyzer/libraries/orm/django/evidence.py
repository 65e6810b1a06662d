"""Tells the model of an untyped value from the fields that the code uses on it."""

from collections.abc import Collection
from functools import cached_property, lru_cache

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.guesses import guessing, marked
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import variable_name
from analyzer.libraries.orm.core.variables import Variables, only_model, package_of
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.project import in_migration
from analyzer.syntax import nodes
from analyzer.syntax.reading import walk

BY_FIELDS = "the only model with the fields used here"
BY_LOOKUPS = "the only model with these lookups"
BY_MEMBER = "the only model with this attribute"
_COMMON = frozenset(
    {"get_absolute_url", "natural_key", "is_valid", "is_active", "content_type", "content_object", "get_queryset"}
    | {"to_dict", "as_dict", "to_json", "as_json", "get_url", "get_context", "clean_fields", "validate_unique"}
)
"""Names that the objects of many packages have too."""
_PLURALS = {"s": "", "es": "", "ies": "y", "_qs": "", "_queryset": ""}
_ON_EVERY_ROW = frozenset({"id", "pk", "save", "asave", "delete", "adelete", "refresh_from_db", "full_clean", "_meta"})
_OF_USERS = frozenset(
    {"is_authenticated", "is_anonymous", "has_perm", "has_perms", "get_full_name", "get_username", "get_short_name"}
    | {"set_password", "check_password", "set_unusable_password", "has_usable_password", "email_user"}
)


class DjangoVariables(Variables):
    inherited = _ON_EVERY_ROW | _OF_USERS
    _orm: DjangoOrm

    def __init__(self, orm: DjangoOrm, managers: Managers) -> None:
        super().__init__(orm)
        self._managers = managers

    def _may_hold_row(self, frame: Frame, value: Value) -> bool:
        package = package_of(value)
        return (not package or package.startswith(("django", "rest_framework"))) and not in_migration(frame.module)

    def read(self, frame: Frame, receiver: Value, attribute: str) -> Value | None:
        found = super().read(frame, receiver, attribute)
        if found is not None or attribute not in self._leading_on or not self._may_hold_row(frame, receiver):
            return found
        model = self._only(self._having.get(attribute, [])) if self.is_distinctive(attribute) else None
        if model is None or model.cls is None:
            return None
        frame.needs_type(receiver)
        with guessing(frame, BY_MEMBER):
            return marked(frame.attribute(self._row(model), attribute), BY_MEMBER)

    def is_distinctive(self, name: str) -> bool:
        """Whether a name has several words, and only the application's models and querysets may have it."""
        return "_" in name.strip("_") and name not in _COMMON and name not in self._of_other_classes

    @cached_property
    def _of_other_classes(self) -> set[str]:
        orm = self._orm
        ours = {cls for model in orm.catalog.classes for cls in model.mro} | self._managers.classes.keys()
        others = (cls for cls in orm.world.classes() if cls not in ours and not _lists_fields(cls))
        return {name for cls in others for name in (*cls.members, *cls.assigners, *cls.annotations)}

    def _from_packages(self, model: Model) -> set[str]:
        return self._orm.add_ons.attributes(model)

    def _only(self, models: list[Model]) -> Model | None:
        return one_model(self._orm, models)

    def _meant_by(self, word: str) -> list[Model]:
        targets = [each.target for each in self._orm.relations.unambiguous(word) if not each.many]
        return [*targets, self._orm.catalog.user()] if word == "user" else targets


def _lists_fields(cls: ClassInfo) -> bool:
    """Whether a class's members are named after a model's, as a form's or an admin class's are."""
    return any(base.endswith(("Form", "Serializer", "Admin", "Table", "FilterSet")) for base in cls.external_bases)


def one_model(orm: DjangoOrm, models: list[Model]) -> Model | None:
    """The one model in a list. A swappable model and its replacements count as the abstract base that they share."""
    if found := only_model(models):
        return found
    bases = map(orm.catalog.model, models[0].cls.mro[1:]) if models and models[0].cls else ()
    namesakes = len({model.name for model in models}) == 1
    fitting = (each for each in bases if each and each.abstract and set(orm.catalog.members(each)) == set(models))
    return next(fitting, None) if namesakes else None


def model_of_variable(orm: DjangoOrm, frame: Frame, method: str) -> Model | None:
    """For the call `x.method()` being evaluated, the one model that has every attribute used on `x` here.

    At least two of them must be fields, or one if the variable is named after the model.
    """
    variable, names = called_variable(frame, method)
    if not variable:
        return None
    fitting = [
        model
        for model in orm.catalog.installed()
        if not model.stored_in
        and all(_is_field(orm, model, name) or _is_member(model, name) for name in names)
        and sum(_is_field(orm, model, name) for name in names) + _is_named_after(variable, model) >= 2
    ]
    return one_model(orm, [model for model in fitting if _is_named_after(variable, model)] or fitting)


def called_variable(frame: Frame, method: str) -> tuple[str, set[str]]:
    """For the call `x.method()` being evaluated, the name `x` and the attributes that its function uses on it."""
    uses = _variable_attributes(frame.function.node) if frame.function else []
    called = {variable for variable, name, line in uses if (name, line) == (method, frame.line)}
    variable = called.pop() if len(called) == 1 else ""
    return variable, {name for each, name, _ in uses if each == variable} - _ON_EVERY_ROW


def model_named(orm: DjangoOrm, value: Value) -> Model | None:
    """The model that an untyped variable or attribute is named after: by a relation to it, or by its own name."""
    return model_called(orm, variable_name(value))


def model_called(orm: DjangoOrm, word: str) -> Model | None:
    name = word.lstrip("_")
    if not name:
        return None
    targets = {each.target for each in orm.relations.unambiguous(name) if not each.many}
    if targets:
        return one_model(orm, sorted(targets, key=lambda model: model.key))
    if name == "user":
        return orm.catalog.user()
    return one_model(orm, [model for model in orm.catalog.installed() if model.name.lower() == name.replace("_", "")])


def model_of_lookups(orm: DjangoOrm, lookups: Collection[str]) -> Model | None:
    """The one model on which some lookups are valid, if one of them crosses a relation to a field beyond it."""
    paths = [lookup.split("__") for lookup in lookups]
    long = [path for path in paths if len(path) > 1]

    def crosses(model: Model, path: list[str]) -> bool:
        relation = orm.relations.step(model, path[0])
        return bool(relation and _starts_a_lookup(orm, relation.target, path[1]))

    return one_model(
        orm,
        [
            model
            for model in (orm.catalog.installed() if long else ())
            if not model.stored_in
            and any(crosses(model, path) for path in long)
            and all(path[0] in ("id", "pk") or _starts_a_lookup(orm, model, path[0]) for path in paths)
        ],
    )


def model_of_rows(orm: DjangoOrm, value: Value, lookups: Collection[str]) -> Model | None:
    """The model that a variable such as `orders` or `order_qs` is named after, if some lookups are valid on it."""
    name = variable_name(value).lower()
    stems = (name.removesuffix(end) + singular for end, singular in _PLURALS.items() if name.endswith(end))
    starts = {lookup.partition("__")[0] for lookup in lookups} - {"id", "pk"}
    models = filter(None, (model_called(orm, stem) for stem in stems if starts))
    return next((each for each in models if all(_starts_a_lookup(orm, each, start) for start in starts)), None)


def model_with_fields(orm: DjangoOrm, names: Collection[str]) -> Model | None:
    """The one model that has all of two or more fields, among them a relation."""
    fields = {name.partition("__")[0] for name in names} - {"id", "pk", "defaults"}
    owners = {each.owner: None for name in sorted(fields) for each in orm.relations.named(name) if len(fields) > 1}
    fitting = [model for model in owners if all(orm.catalog.declaring(model, name) for name in fields)]
    return one_model(orm, fitting)


def model_with_relations(orm: DjangoOrm, paths: Collection[str]) -> Model | None:
    """The one model that has the relations with which some paths start, as those given to `prefetch_related`."""
    starts = [path.partition("__")[0] for path in paths]
    owners = dict.fromkeys(each.owner for each in orm.relations.named(starts[0])) if starts else {}
    return one_model(orm, [model for model in owners if all(orm.relations.get(model, name) for name in starts)])


def _starts_a_lookup(orm: DjangoOrm, model: Model, name: str) -> bool:
    return bool(orm.catalog.declaring(model, name) or orm.relations.step(model, name))


def _is_field(orm: DjangoOrm, model: Model, name: str) -> bool:
    return bool(orm.catalog.declaring(model, name) or orm.relations.get(model, name))


def _is_member(model: Model, name: str) -> bool:
    return model.cls is not None and model.cls.member(name) is not None


def _is_named_after(variable: str, model: Model) -> bool:
    return variable.replace("_", "").lower().endswith(model.name.lower())


@lru_cache(maxsize=1024)
def _variable_attributes(function: nodes.FunctionDef) -> list[tuple[str, str, int]]:
    attributes = (node for node in walk(function.body) if type(node) is nodes.Attribute)
    return [(each.value.id, each.attr, each.line) for each in attributes if type(each.value) is nodes.Name]
