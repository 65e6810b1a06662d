"""Every model, with the table that Django would give it."""

import re
from collections.abc import Iterable
from dataclasses import replace

from analyzer.evaluate.domain.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Setting,
    Unknown,
    Value,
    handle,
    literal,
    possibilities,
    union,
)
from analyzer.libraries.orm.django import contrib
from analyzer.libraries.orm.django.fields import Field, field_of
from analyzer.libraries.orm.django.model import Model
from analyzer.libraries.orm.django.project import Project
from analyzer.libraries.orm.django.reading import (
    first_string,
    given,
    holds_models,
    is_false,
    is_true,
    last_name,
    meta_class,
)

MODEL = "django.model"
ROW = "django.row"

MODEL_BASES = frozenset({"django.db.models.Model", "django.db.models.base.Model", "django.contrib.gis.db.models.Model"})
_FOREIGN_MODEL = re.compile(r"(?!django\.|pydantic|sqlalchemy|peewee|tortoise)[\w.]+\.models\.[A-Z]\w*")
_NOT_A_MODEL = ("Manager", "QuerySet", "Field", "Error", "Exception", "Choices", "Setting", "Settings")


class Catalog:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.classes: dict[ClassInfo, Model | None] = {}
        """Each model class seen so far. Its model is worked out when first needed."""
        self._by_key: dict[str, Model] = {}
        self._by_name: dict[str, list[ClassInfo]] = {}

    def note_class(self, cls: ClassInfo) -> bool:
        """Whether a class is a model."""
        if cls not in self.classes and self._is_model(cls):
            self.classes[cls] = None
            self._by_name.setdefault(cls.name.lower(), []).append(cls)
        return cls in self.classes

    def _is_model(self, cls: ClassInfo) -> bool:
        if not cls.foreign_bases:
            return False
        bases = cls.external_bases
        if any(base in MODEL_BASES or base in contrib.BY_IMPORT for base in bases):
            return True
        if any(each in self.classes for each in cls.mro[1:]):
            return True
        if any(type(base) is Handle and base.kind == MODEL for base in cls.foreign_bases):
            return True
        others = [base for base in bases if not base.startswith(("django.", "builtins.", "typing.", "abc."))]
        is_computed = len(bases) < len(cls.foreign_bases)
        if not (others or is_computed) or any(base.startswith("rest_framework.") for base in others):
            return False
        # The base is in a package that was not scanned, or chosen at run time: Django's fields give the class away.
        if any(field_of(value) for each in cls.mro for value in each.members.values()):
            return True
        return (
            holds_models(cls.module)
            and self.project.uses_django(cls.module)
            and any(_FOREIGN_MODEL.fullmatch(base) and not base.endswith(_NOT_A_MODEL) for base in others)
        )

    def scanned(self) -> list[Model]:
        return [self.of_class(cls) for cls in list(self.classes)]

    def installed(self) -> list[Model]:
        """The concrete and proxy models that the project runs with."""
        shipped = [
            self._shipped(each)
            for each in contrib.SHIPPED
            if each.app in ("auth", "contenttypes") or self.project.may_have(each.package)
        ]
        swapped = self.user().key != contrib.DEFAULT_USER
        kept = [model for model in shipped if not (swapped and model.key == contrib.DEFAULT_USER)]
        return [model for model in (*self.scanned(), *kept) if not model.abstract]

    def by_key(self, key: Value | None) -> Model:
        text = literal(key) or ""
        return self._by_key.get(text) or self.untold()

    def user(self, near: ModuleInfo | None = None) -> Model:
        return self.named(self.project.user_label(near))

    def named(self, label: str) -> Model:
        """The model that `app.Name` means."""
        return self.find(label) or self.untold(f"the model `{label}` is in none of the scanned repositories")

    def find(self, label: str) -> Model | None:
        app, _, name = label.rpartition(".")
        shipped = contrib.BY_LABEL.get(label.lower())
        return self._find_scanned(app, name) or (self._shipped(shipped) if shipped else None)

    def load(self, label: str) -> Model:
        """As `named`, but first runs the module that defines the model, as `get_model` does."""
        if self.find(label) is None:
            self.project.load_class(last_name(label))
        return self.named(label)

    def _find_scanned(self, app: str, name: str) -> Model | None:
        models = [self.of_class(cls) for cls in self._by_name.get(name.lower(), ())]
        return next((model for model in models if model.app == app and not model.abstract), None)

    def of_value(self, value: Value | None) -> Model | None:
        """The model that a value is."""
        if type(value) is Class:
            return self.of_class(value.info) if value.info in self.classes else None
        if type(value) is Handle:
            return self.by_key(value.get("model")) if value.kind == MODEL else None
        return self.of_import(value.name) if type(value) is External else None

    def of_import(self, dotted: str) -> Model | None:
        shipped = contrib.BY_IMPORT.get(dotted)
        return self._shipped(shipped) if shipped else None

    def of_row(self, value: Value | None) -> Model | None:
        """The model that a value is an instance of."""
        if type(value) is Instance:
            return self.of_class(value.cls) if value.cls in self.classes else None
        return self.by_key(value.get("model")) if type(value) is Handle and value.kind == ROW else None

    def meant(self, value: Value, app: str = "") -> Model:
        """The model that a value is or names, where nothing but a model can stand."""
        if type(value) is Setting and value.name == contrib.USER_SETTING:
            return self.named(first_string(value) or contrib.DEFAULT_USER)
        found = [self._meant(option, app) for option in possibilities(value) if given(option) is not None]
        return self.one_of(found)

    def _meant(self, value: Value, app: str) -> Model:
        if model := self.of_value(value):
            return model
        label = literal(value)
        if label == contrib.USER_SETTING:
            return self.user()
        if label:
            return self.named(label if "." in label else f"{app}.{label}")
        return self._of_installed_package(value.name) if type(value) is External else self.untold()

    def _of_installed_package(self, dotted: str) -> Model:
        package, found, _ = dotted.partition(".models.")
        if not found or not self.project.is_installed(package):
            return self.untold(f"the model `{dotted}` is in none of the scanned repositories")
        table = self.project.default_table(last_name(package), last_name(dotted).lower())
        return self.presumed(self.of_table(table), "Django's default name; the model was not scanned")

    def untold(self, reason: str = "the model is not known here") -> Model:
        return self.intern(f"?{reason}", Unknown(reason), abstract=True)

    def one_of(self, models: Iterable[Model]) -> Model:
        held = list(dict.fromkeys(models))
        if len(held) <= 1:
            return held[0] if held else self.untold()
        key = "|".join(sorted(model.key for model in held))
        stand_in = self.intern(key, union(self.table(model) for model in held), abstract=True)
        stand_in.choices = tuple(held)
        return stand_in

    def intern(self, key: str, table: Value, abstract: bool = False) -> Model:
        """A model that is no more than a table."""
        if key not in self._by_key:
            self._by_key[key] = Model(key, "", "", table, abstract=abstract)
        return self._by_key[key]

    def presumed(self, model: Model, why: str) -> Model:
        """A stand-in with a model's table, which callers may still overrule."""
        stand_in = self.intern(f"{model.key} {why}", model.table, abstract=True)
        stand_in.guess = why
        return stand_in

    def of_table(self, table: str) -> Model:
        return self.intern(f"table {table}", Const(table))

    def table(self, model: Model) -> Value:
        """For an abstract model, that of any model that inherits from it."""
        if not model.abstract or model.cls is None:
            return model.table
        heirs = [self.of_class(cls) for cls in model.cls.descendants() if cls in self.classes]
        tables = [heir.table for heir in heirs if not heir.abstract]
        return union(tables) if tables else model.table

    def link_table(self, owner: Model, name: str, field: Field) -> Model:
        """The table between the two sides of a many-to-many field."""
        if field.through is not None:
            return self.meant(field.through, owner.app)
        if owner.abstract:
            return self.intern(f"{owner.key}.{name}", concat([self.table(owner), f"_{name}"]), abstract=True)
        link = self.intern(f"{owner.key}.{name}", field.db_table or self.link_name(owner.table, name))
        if field.target is not None:
            target = owner if literal(field.target) == "self" else self.meant(field.target, owner.app)
            sides = [owner.name.lower(), target.name.lower()]
            names = [f"from_{sides[0]}", f"to_{sides[1]}"] if sides[0] == sides[1] else sides
            keys = [Field("key", self.as_value(model), "CASCADE", "+") for model in (owner, target)]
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
        if type(declared) is not Unknown or not declared.origin.endswith(".HistoricalRecords"):
            return None
        return self.of_table(self.project.default_table(model.app, f"historical{model.name.lower()}"))

    def as_value(self, model: Model, deps: int = 0) -> Value:
        if shipped := contrib.BY_LABEL.get(model.key.lower()):
            return External(f"{shipped.package}.models.{shipped.name}")
        return Class(model.cls, deps=deps) if model.cls else handle(MODEL, {"model": Const(model.key)}, deps)

    def _shipped(self, shipped: contrib.Shipped) -> Model:
        key = f"{shipped.app}.{shipped.name}"
        if key not in self._by_key:
            table = _no_table(shipped.name) if shipped.abstract else Const(shipped.table)
            fields = dict(shipped.fields)
            self._by_key[key] = Model(key, shipped.app, shipped.name, table, fields=fields, abstract=shipped.abstract)
        return self._by_key[key]

    def of_class(self, cls: ClassInfo) -> Model:
        model = self.classes[cls]
        if model is None:
            key = f"{cls.module.symbol_id(cls.qualified_name)}:{cls.node.line}"
            model = self.classes[cls] = self._by_key[key] = Model(key, "", cls.name, _no_table(cls.name), cls)
            self._describe(model, cls)
        return model

    def _describe(self, model: Model, cls: ClassInfo) -> None:
        ancestors = [self.of_class(each) for each in cls.mro[1:] if each in self.classes]
        ancestors += [found for base in cls.foreign_bases if (found := self.of_value(base))]
        options = _options(cls, ancestors)
        model.abstract = is_true(options.get("abstract"))
        model.managed = not is_false(options.get("managed"))
        model.default_related_name = first_string(options.get("default_related_name"))
        model.app = first_string(options.get("app_label")) or self.project.label(cls.module)
        stored = [each for ancestor in ancestors if not ancestor.abstract for each in ancestor.lineage]
        if is_true(options.get("proxy")) and not model.abstract:
            unknown = f"`{cls.name}` is a proxy of a model that is in none of the scanned repositories"
            model.proxied = stored[0] if stored else self.untold(unknown)
            model.table = model.proxied.table
            return
        model.parents = list(dict.fromkeys(stored))
        inherited = {name for parent in model.parents for name in parent.fields}
        for ancestor in reversed(ancestors):
            if ancestor.abstract:
                model.fields |= {name: field for name, field in ancestor.fields.items() if name not in inherited}
        for name, value in cls.members.items():
            if field := field_of(value):
                model.fields[name] = self._tags(field, value) if field.kind == "tags" else field
            elif given(value) is None:
                model.fields.pop(name, None)
        if not model.abstract:
            default = Const(self.project.default_table(model.app, cls.name.lower()))
            model.table = given(options.get("db_table")) or default

    def _tags(self, field: Field, declared: Value) -> Field:
        """A many-to-many field to whatever the `tag` of its `through` model points to."""
        through = field.through
        constructor = declared.cls.member("__init__") if type(declared) is Instance else None
        if type(constructor) is Func and type(through) is not Class:
            # A subclass of the field may name the model in its constructor.
            named = (self.project.global_of(constructor.function.module, v) for v in constructor.function.node.free)
            through = next(filter(self.of_value, named), through)
        link = self.of_value(through)
        tag = link.all_fields().get("tag") if link else None
        return replace(field, kind="many", through=through, target=(tag and tag.target) or Const("taggit.Tag"))


def _no_table(name: str) -> Unknown:
    return Unknown(f"no scanned model inherits from the abstract `{last_name(name)}`")


def _options(cls: ClassInfo, ancestors: list[Model]) -> dict[str, Value]:
    """A model without a `Meta` takes that of its nearest abstract ancestor. `abstract` is never inherited."""
    holders = [cls, *(each.cls for each in ancestors if each.abstract and each.cls)]
    holder = next((each for each in holders if "Meta" in each.members), None)
    meta = meta_class(holder) if holder else None
    if meta is None:
        return {}
    options = {name: value for each in reversed(meta.mro) for name, value in each.members.items()}
    if holder is not cls or "abstract" not in meta.members:
        options.pop("abstract", None)
    return options
