"""Flask-Admin and SQLAdmin views, which list, create, edit and delete a model's rows for whoever is let in."""

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import FALSE, Arguments, Class, External, Value
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.core.emit import touch_table
from analyzer.libraries.orm.sqlalchemy.models import Catalog

_FLASK_VIEWS = frozenset({"flask_admin.contrib.sqla.ModelView", "flask_admin.contrib.sqla.view.ModelView"})
_STARLETTE_VIEWS = frozenset({"sqladmin.ModelView", "sqladmin.models.ModelView"})
_SWITCHES = {"SELECT": "", "INSERT": "can_create", "UPDATE": "can_edit", "DELETE": "can_delete"}


class AdminViews(Library):
    def __init__(self, world: World, catalog: Catalog) -> None:
        super().__init__(world)
        self._catalog = catalog

    def knows(self, package: str) -> bool:
        return package in ("flask_admin", "sqladmin")

    def claims(self, cls: ClassInfo) -> bool:
        return _extends(cls, _FLASK_VIEWS)

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        view = callee.info if type(callee) is Class and self.claims(callee.info) else None
        is_view = view is not None or (type(callee) is External and callee.name in _FLASK_VIEWS)
        if is_view and (model := arguments.get(0, "model")):
            self._serve(frame, view, model)
        return None

    def finish(self) -> None:
        for cls in list(self.world.classes()):
            if (model := cls.keywords.get("model")) and _extends(cls, _STARLETTE_VIEWS):
                self._serve(self.world.frame(cls.module, cls.node.line), cls, model)

    def _serve(self, frame: Frame, view: ClassInfo | None, model: Value) -> None:
        # A view's own constructor may take other arguments first.
        if self._catalog.model_of(model) or model.deps:
            for operation, switch in _SWITCHES.items():
                if view is None or view.member(switch) != FALSE:
                    for table in self._catalog.tables_of(model):
                        touch_table(frame, table, operation, "sqlalchemy.admin")


def _extends(cls: ClassInfo, names: frozenset[str]) -> bool:
    return any(type(base) is External and base.name in names for base in cls.foreign_bases)
