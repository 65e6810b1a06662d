"""Every model, with the table that Django would give it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Setting,
    Union,
    Unknown,
    Value,
    literal,
    possibilities,
)
from analyzer.evaluate.domain.values import arguments as make_arguments
from analyzer.libraries.orm.core.fields import FieldCatalog, no_table
from analyzer.libraries.orm.core.model import Field, Model, Place, place_of
from analyzer.libraries.orm.core.reading import (
    defines,
    first_string,
    given,
    is_false,
    is_true,
    last_name,
    meta_class,
    meta_option,
)
from analyzer.libraries.orm.django import contrib
from analyzer.libraries.orm.django.fields import (
    DECLARATION,
    NOT_EDITABLE,
    TAGS,
    TRANSLATIONS,
    field_of,
    third_party_column,
)
from analyzer.libraries.orm.django.package_tables import table_in_migrations
from analyzer.libraries.orm.django.project import Project, holds_models
from analyzer.syntax.reading import words_in

MODEL = "django.model"
ROW = "django.row"
HISTORY = "django.history"
HISTORY_OPTIONS = ("table_name", "custom_model_name")
STANDS_FOR = "<model>"
"""The field of a content type's row that holds the key of its model, where the code names that."""
_LATER = "later "

MODEL_BASES = frozenset({"django.db.models.Model", "django.db.models.base.Model", "django.contrib.gis.db.models.Model"})
_FOREIGN_MODEL = re.compile(r"(?!django\.|pydantic|sqlalchemy|peewee|tortoise)[\w.]+\.models\.[A-Z]\w*")
NOT_A_MODEL = (
    "Manager",
    "QuerySet",
    "Field",
    "Error",
    "Exception",
    "Choices",
    "Setting",
    "Settings",
    "HistoricalRecords",
)


class Catalog(FieldCatalog):
    def __init__(self, project: Project) -> None:
        super().__init__(project.world, "django")
        self.project = project
        self.is_complete = False
        """Whether every module has run, so that all models are known."""
        self.plain_user: Model | None = None
        """The class that `AUTH_USER_MODEL` names, if it is no model, as where users come from another service."""
        self.audited: set[Model] = set()
        """The models that are registered with django-auditlog."""
        self._histories: dict[Model, list[Model]] = {}
        self._installed: dict[int, list[Model]] = {}
        """By the number of classes, once every module has run."""

    @property
    def is_used(self) -> bool:
        return bool(self.project.modules)

    def _belongs(self, cls: ClassInfo) -> bool:
        if not cls.foreign_bases:
            return False
        bases = cls.external_bases
        if any(base in MODEL_BASES or contrib.imported(base) for base in bases):
            return True
        if any(map(self.is_registered, cls.mro[1:])):
            return True
        if any(type(base) is Handle and base.kind == MODEL for base in cls.foreign_bases):
            return True
        others = [base for base in bases if not base.startswith(("django.", "builtins.", "typing.", "abc."))]
        is_computed = len(bases) < len(cls.foreign_bases)
        if not (others or is_computed) or any(base.startswith("rest_framework.") for base in others):
            return False
        if is_true(meta_option(cls, "abstract")) and any(_FOREIGN_MODEL.fullmatch(base) for base in others):
            return self.project.uses_django(cls.module)
        # With a base that was not scanned or is chosen at run time, a class is a model if it has Django's fields.
        if any(field_of(value) for each in cls.mro for value in each.members.values()):
            return True
        return (
            holds_models(cls.module)
            and self.project.uses_django(cls.module)
            and any(_FOREIGN_MODEL.fullmatch(base) and not base.endswith(NOT_A_MODEL) for base in others)
        )

    def installed(self) -> list[Model]:
        """The concrete and proxy models that the project runs with."""
        if not self.is_complete:
            return self._find_installed()
        if (known := len(self.classes)) not in self._installed:
            self._installed[known] = self._find_installed()
        return self._installed[known]

    def _find_installed(self) -> list[Model]:
        shipped = [
            self._shipped(each)
            for each in contrib.SHIPPED
            if each.app in ("auth", "contenttypes") or self.project.may_have(each.package)
        ]
        swapped = self.user().key != contrib.DEFAULT_USER
        kept = [model for model in shipped if not (swapped and model.key == contrib.DEFAULT_USER)]
        return [model for model in (*self.scanned(), *kept) if not model.abstract]

    def children(self, model: Model) -> list[Model]:
        """The models below one, at any depth, that have a table of their own."""
        if model.cls is None and model.key in contrib.PARENTS:
            return [each for each in self.scanned() if not each.abstract and model in each.parents]
        below = map(self.model, model.cls.descendants()) if model.cls and model.cls.subclasses else ()
        return [each for each in below if each and not each.abstract and not each.stored_in]

    def members(self, model: Model) -> list[Model]:
        """The models that an abstract base, or a choice of models, stands for."""
        below = self.children(model)
        return list(model.choices) or [each for each in below if not any(parent in below for parent in each.parents)]

    def guessed(self, model: Model, why: str) -> Model:
        guess = super().guessed(model, why)
        guess.table = self.table(model)
        return guess

    def variants(self, model: Model) -> list[Model]:
        """The children of a django-polymorphic model, which its queries give in place of its own instances."""
        if model.cls is None or model.abstract or not model.cls.subclasses:
            return []
        return self.children(model) if contrib.POLYMORPHIC in model.cls.external_bases else []

    def user(self, near: ModuleInfo | None = None) -> Model:
        return self.named(self.project.user_label(near))

    def named(self, label: str) -> Model:
        """The model that `app.Name` means."""
        if found := self.find(label):
            return found
        app, _, name = label.rpartition(".")
        tracked = self._find_scanned(app, name[len("historical") :]) if name.lower().startswith("historical") else None
        if tracked and self.histories(tracked):
            return self.histories(tracked)[0]
        if label == self.project.user_label(None) and (cls := self.project.plain_class(name)):
            self.plain_user = self.stand_in(label, no_table(name))
            self.plain_user.cls = cls
            return self.plain_user
        if not self.project.has_class(name) and self.project.is_installed_package(app):
            return self.by_default_name(app, name)
        return self.unknown(f"the model `{label}` is in none of the scanned repositories")

    def any_of_app(self, app: str) -> Model:
        """An unknown model of a known application."""
        model = self.unknown(f"the name of this model of `{app}` is known only at run time")
        model.app = app
        return model

    def with_lookups(self, vague: Model, lookups: Iterable[str]) -> Model:
        """Of the models that a stand-in may be, those on which the most of some lookups are valid."""
        names = {lookup.partition("__")[0] for lookup in lookups} - {"id", "pk", "defaults"}
        models = [each for each in self.installed() if each.app == vague.app and not each.stored_in] if names else []
        counts = {each: sum(self.declaring(each, name) is not None for name in names) for each in models}
        fitting = [each for each, count in counts.items() if count and count == max(counts.values())]
        if not 0 < len(fitting) <= limits.OVERRIDES:
            return vague
        return self.guessed(self.one_of(fitting), f"a model of `{vague.app}` with the fields used here")

    def by_default_name(self, app: str, name: str) -> Model:
        modules = (each for each in self.project.package_models if each.name.split(".")[-2:-1] == [app])
        if stated := next((table_in_migrations(each, name) for each in modules), ""):
            return self.of_table(Const(stated))
        table = self.project.default_table(app, name.lower())
        return self.guessed(self.of_table(Const(table)), "Django's default name; the model was not scanned")

    def find(self, label: str) -> Model | None:
        app, _, name = label.rpartition(".")
        shipped = contrib.BY_LABEL.get(label.lower())
        return self._find_scanned(app, name) or (self._shipped(shipped) if shipped else None)

    def load(self, label: str) -> Model:
        """As `named`, but first runs the module that defines the model, as `get_model` does."""
        if self.find(label) is None:
            self.project.load_class(last_name(label))
        if self.find(label) is None and self.project.has_class(last_name(label)):
            # Its module is still running. Handles carry the label until the class exists.
            return self.stand_in(_LATER + label, self.named(label).table, abstract=True)
        return self.named(label)

    def by_key(self, key: Value | None) -> Model:
        text = literal(key) or ""
        return self.named(text.removeprefix(_LATER)) if text.startswith(_LATER) else super().by_key(key)

    def _find_scanned(self, app: str, name: str) -> Model | None:
        return next((model for model in self.called(name) if model.app == app and not model.abstract), None)

    def of_value(self, value: Value | None) -> Model | None:
        return self.of_import(value.name) if type(value) is External else super().of_value(value)

    def of_import(self, dotted: str) -> Model | None:
        shipped = contrib.imported(dotted)
        return self._shipped(shipped) if shipped else None

    def resolve(self, value: Value, app: str = "") -> Model:
        # An application's own wrapper of the settings may give a default besides, or hide the setting's value.
        for option in value.options if type(value) is Union else (value,):
            if isinstance(option, Setting | Member) and option.name == contrib.USER_SETTING:
                return self.named(self.project.user_among(option)) if type(option) is Setting else self.user()
        found = [self._resolve(option, app) for option in possibilities(value) if given(option) is not None]
        return self.one_of(found)

    def _resolve(self, value: Value, app: str) -> Model:
        if model := self.of_value(value):
            return model
        label = literal(value)
        if label == contrib.USER_SETTING:
            return self.user()
        if label:
            return self.named(label if "." in label else f"{app}.{label}")
        return self._of_installed_package(value.name) if type(value) is External else self.unknown()

    def _of_installed_package(self, dotted: str) -> Model:
        package, found, _ = dotted.partition(".models.")
        if not found or not self.project.is_installed(package):
            return self.unknown(f"the model `{dotted}` is in none of the scanned repositories")
        return self.by_default_name(last_name(package), last_name(dotted))

    def target(self, owner: Model, name: str, field: Field) -> Model:
        if TRANSLATIONS in field.traits:
            table = concat([self.table(owner), "_translation"])
            return self.stand_in(f"{owner.key}.{name}", table, abstract=owner.abstract)
        if TAGS in field.traits and field.through:
            link = self.resolve(field.through, owner.app)
            tag = link.all_fields().get("tag")
            return self.resolve(tag.target, link.app) if tag and tag.target else self.named("taggit.Tag")
        return super().target(owner, name, field)

    def link_table(self, owner: Model, name: str, field: Field) -> Model:
        if field.through is not None:
            return self.resolve(field.through, owner.app)
        if owner.abstract:
            return self.stand_in(f"{owner.key}.{name}", concat([self.table(owner), f"_{name}"]), abstract=True)
        link = self.stand_in(f"{owner.key}.{name}", field.db_table or self.link_name(owner.table, name))
        if field.target is not None:
            target = self.target(owner, name, field)
            sides = [owner.name.lower(), target.name.lower()]
            names = [f"from_{sides[0]}", f"to_{sides[1]}"] if sides[0] == sides[1] else sides
            keys = [Field("key", self.as_value(model), "DELETE", "+", place=field.place) for model in (owner, target)]
            link.fields = dict(zip(names, keys, strict=True))
        return link

    def link_name(self, table: Value, field: str) -> Value:
        name = literal(table)
        if name is None:
            return concat([table, f"_{field}"])
        return Const(self.project.default_table(name.removeprefix('"').removesuffix('"'), field))

    def history(self, model: Model, name: str) -> Model | None:
        """The table in which django-simple-history keeps a model's past, if that is what an attribute is."""
        declared = model.cls.member(name) if model.cls and not model.abstract else None
        if not _keeps_history(declared):
            return None
        arguments = declared.arguments if type(declared) is Instance else None
        table, label = (
            given(declared.get(option) if type(declared) is Handle else arguments and arguments.get(None, option))
            for option in HISTORY_OPTIONS
        )
        if type(label) is Func:
            frame = self.world.frame(label.function.module, label.function.node.line)
            label = frame.call(label, make_arguments([Const(model.name)]))
        called = literal(label) or f"historical{model.name}"
        past = self.of_table(table or Const(self.project.default_table(model.app, called.lower())))
        past.partial = True
        return past

    def histories(self, model: Model) -> list[Model]:
        """The tables that keep a model's past."""
        return self.simple_histories(model) + ([self.named("auditlog.LogEntry")] if self._is_audited(model) else [])

    def simple_histories(self, model: Model) -> list[Model]:
        """Those of django-simple-history. An abstract base may declare one for each of its children."""
        if model not in self._histories:
            names = dict.fromkeys(name for cls in (model.cls.mro if model.cls else ()) for name in cls.members)
            self._histories[model] = [past for name in names if (past := self.history(model, name))]
        return self._histories[model]

    def _is_audited(self, model: Model) -> bool:
        decorators = model.cls.node.decorators if model.cls else []
        return model in self.audited or any([*words_in(each.value)] == ["register", "auditlog"] for each in decorators)

    def definitions(self) -> Iterator[tuple[Model, Place]]:
        yield from super().definitions()
        for model in self.scanned():
            if (cls := model.cls) and model.defines_table:
                yield from ((past, place_of(cls, name)) for name in cls.members if (past := self.history(model, name)))

    def as_value(self, model: Model, deps: int = 0) -> Value:
        if shipped := contrib.BY_LABEL.get(model.key.lower()):
            return External(shipped.dotted)
        return super().as_value(model, deps)

    def _shipped(self, shipped: contrib.Shipped) -> Model:
        key = f"{shipped.app}.{shipped.name}"
        if key not in self._by_key:
            table = no_table(shipped.name) if shipped.abstract else Const(shipped.table)
            model = self._by_key[key] = Model(key, shipped.name, table, app=shipped.app, fields=dict(shipped.fields))
            model.abstract = shipped.abstract
            model.partial = shipped.partial or (not shipped.abstract and key != contrib.DEFAULT_USER)
            model.parents = [self.named(shipped.parent)] if shipped.parent else []
        return self._by_key[key]

    def _describe(self, model: Model, cls: ClassInfo) -> None:
        ancestors = [self.of_class(each) for each in cls.mro[1:] if self.is_registered(each)]
        ancestors += [found for base in cls.foreign_bases if (found := self.of_value(base))]
        options = _options(cls, ancestors)
        model.abstract = is_true(options.get("abstract"))
        model.app = first_string(options.get("app_label")) or self.project.label(cls.module)
        stored = [each for v in ancestors for each in (v.parents if v.abstract else v.with_parents)]
        if is_true(options.get("proxy")) and not model.abstract:
            unknown = f"`{cls.name}` is a proxy of a model that is in none of the scanned repositories"
            model.stored_in = stored[0] if stored else self.unknown(unknown)
            model.table = model.stored_in.table
            return
        model.parents = list(dict.fromkeys(stored))
        model.partial = any(map(self._hides_fields, cls.foreign_bases))
        self._add_fields(model, cls, [ancestor for ancestor in reversed(ancestors) if ancestor.abstract])
        if model.abstract:
            return
        model.defines_table = not is_false(options.get("managed"))
        model.table = given(options.get("db_table")) or Const(self.project.default_table(model.app, cls.name.lower()))
        self._add_implicit_fields(model, options)
        if default := first_string(options.get("default_related_name")):
            for name, field in model.fields.items():
                model.fields[name] = replace(field, related_name=field.related_name or default)

    def _hides_fields(self, base: Value) -> bool:
        known = self.of_value(base)
        return known.abstract and known.partial if known else not _has_no_fields(base)

    def _add_implicit_fields(self, model: Model, options: dict[str, Value]) -> None:
        """Adds the one-to-one field to each direct parent, which is the primary key by default, and `_order`."""
        hidden = frozenset({NOT_EDITABLE})
        if not any(field.parent_link for field in model.fields.values()):
            for parent in model.parents:
                if not any(parent in other.parents for other in model.parents):
                    link = Field("one", self.as_value(parent), "DELETE", parent_link=True, traits=hidden)
                    model.fields[f"{parent.name.lower()}_ptr"] = link
        for name, field in model.fields.items():
            if field.parent_link and not self._has_primary_key(model):
                model.fields[name] = replace(field, primary_key=True)
        if first_string(options.get("order_with_respect_to")):
            model.fields["_order"] = Field("column", traits=hidden)

    def _has_primary_key(self, model: Model) -> bool:
        is_composite = model.cls is not None and model.cls.member("pk") is not None
        return is_composite or super()._has_primary_key(model)

    def _field(self, member: Value) -> Field | None:
        field = field_of(member) or third_party_column(member)
        if field and field.kind != "column" and type(member) is Instance and defines(member.cls, "__init__"):
            passed = field_of(self.world.scratch(member.cls.module).attribute(member, DECLARATION))
            field = passed if passed and passed.target is not None and TAGS not in field.traits else field
        return self._tags(field, member) if field and TAGS in field.traits else field

    def _tags(self, field: Field, declared: Value) -> Field:
        """A many-to-many field with its `through` model, whose `tag` points to the field's target."""
        through = field.through
        constructor = declared.cls.member("__init__") if type(declared) is Instance else None
        if type(constructor) is Func and type(through) is not Class:
            # A subclass of the field may name the model in its constructor.
            named = (self.project.global_of(constructor.function.module, v) for v in constructor.function.node.free)
            through = next(filter(self.of_value, named), through)
        return replace(field, through=through)


def _has_no_fields(base: Value) -> bool:
    """Whether a base class that was not scanned is known to add no field."""
    return type(base) is External and (
        base.name in MODEL_BASES or base.name.startswith(("builtins.", "typing.", "abc."))
    )


def _options(cls: ClassInfo, ancestors: list[Model]) -> dict[str, Value]:
    """The options of a model's `Meta`, or else of its nearest abstract ancestor's. `abstract` is never inherited."""
    holders = [cls, *(each.cls for each in ancestors if each.abstract and each.cls)]
    holder = next((each for each in holders if "Meta" in each.members), None)
    meta = meta_class(holder) if holder else None
    if meta is None:
        return {}
    options = {name: value for each in reversed(meta.mro) for name, value in each.members.items()}
    if holder is not cls or "abstract" not in meta.members:
        options.pop("abstract", None)
    return options


def _keeps_history(member: Value | None) -> bool:
    if type(member) is Handle:
        return member.kind == HISTORY
    origins = (
        member.cls.external_bases if type(member) is Instance else [member.origin] if type(member) is Unknown else []
    )
    # With its package in the environment, the class is a scanned one.
    origins += [f".{cls.name}" for cls in member.cls.mro] if type(member) is Instance else []
    return any(origin.endswith(".HistoricalRecords") for origin in origins)
