"""The parts that together know Django, and which of them a value belongs to."""

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Class, Handle, Instance, Value
from analyzer.evaluate.library import World
from analyzer.libraries.orm.django.accounts import Accounts
from analyzer.libraries.orm.django.admin import Admin
from analyzer.libraries.orm.django.choice_fields import ChoiceFields
from analyzer.libraries.orm.django.contexts import Contexts
from analyzer.libraries.orm.django.decorators import MethodDecorators
from analyzer.libraries.orm.django.dispatch import Dispatch
from analyzer.libraries.orm.django.evidence import DjangoVariables
from analyzer.libraries.orm.django.expressions import Expressions
from analyzer.libraries.orm.django.filters import FilterSets
from analyzer.libraries.orm.django.forms import Forms
from analyzer.libraries.orm.django.formsets import FormSets
from analyzer.libraries.orm.django.introspection import Introspection
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.migrations import Migrations
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part
from analyzer.libraries.orm.django.policies import Policies
from analyzer.libraries.orm.django.presenters import Presenters
from analyzer.libraries.orm.django.querysets import QuerySets
from analyzer.libraries.orm.django.rendering import Rendering
from analyzer.libraries.orm.django.requests import Requests
from analyzer.libraries.orm.django.rows import Rows
from analyzer.libraries.orm.django.signals import Signals
from analyzer.libraries.orm.django.views import Views


class Parts:
    def __init__(self, world: World) -> None:
        self.orm = orm = DjangoOrm(world)
        self.managers = managers = Managers(orm)
        self.expressions = Expressions(managers, orm.relations)
        self.migrations = Migrations(orm)
        self.rows = Rows(orm, managers)
        self.querysets = QuerySets(orm, managers, self.expressions)
        self.forms = Forms(orm, managers)
        self.formsets = FormSets(orm, managers, self.forms)
        self.rendering = Rendering(orm, managers)
        filters = FilterSets(orm, managers)
        self.views = Views(orm, managers, self.forms, self.formsets, self.rendering, filters)
        self.contexts = Contexts(orm, managers, self.forms, self.views.sources)
        self.admin = Admin(orm, managers, self.forms, self.formsets)
        self.signals = Signals(orm)
        self.requests = Requests(orm)
        self.decorators = MethodDecorators(orm)
        self.dispatch = Dispatch(orm, managers)
        self.variables = DjangoVariables(orm, managers)
        # Forms finish after views and the admin, which say which forms are in use.
        self._all = (
            self.querysets,
            self.views,
            self.admin,
            self.formsets,
            self.forms,
            self.rows,
            Introspection(orm, managers),
            self.signals,
            self.requests,
            Accounts(orm),
            ChoiceFields(orm, managers),
            self.rendering,
            self.decorators,
            filters,
            Policies(orm, self.views.sources),
            Presenters(orm, managers),
        )
        self._by_kind = {kind: part for part in self._all for kind in part.kinds}
        self._by_class: dict[ClassInfo, Part] = {}

    def note_class(self, cls: ClassInfo) -> bool:
        self.orm.project.note_class(cls)
        self.migrations.note_class(cls)
        if part := next((part for part in self._all if part.note_class(cls)), None):
            self._by_class[cls] = part
        return part is not None

    def of_class(self, cls: ClassInfo) -> Part | None:
        """The part that a class belongs to. For a plain mixin, the part of the classes that inherit from it."""
        if cls in self._by_class or not self._by_class or not cls.subclasses:
            return self._by_class.get(cls)
        return next((self._by_class[subclass] for subclass in cls.descendants() if subclass in self._by_class), None)

    def of_value(self, value: Value) -> Part | None:
        if type(value) is Handle:
            return self._by_kind.get(value.kind)
        if type(value) is Instance:
            return self.of_class(value.cls)
        return self.of_class(value.info) if type(value) is Class else None

    def finish(self) -> None:
        for part in self._all:
            part.finish()
        self.migrations.finish()
