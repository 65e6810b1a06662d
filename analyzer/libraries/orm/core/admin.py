"""Flask-Admin and SQLAdmin views, which list, create, edit and delete a model's rows for whoever is let in."""

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import FALSE, Arguments, Class, External, Param, Value
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.libraries.orm.core.emit import touch_table
from analyzer.libraries.orm.core.model import Model

_STARLETTE_VIEWS = frozenset({"sqladmin.ModelView", "sqladmin.models.ModelView"})
_SWITCHES = {"SELECT": "", "INSERT": "can_create", "UPDATE": "can_edit", "DELETE": "can_delete"}


class AdminViews(Library):
    def __init__(self, world: World, catalog: Catalog[Model], flask_module: str) -> None:
        """`flask_module` is the part of Flask-Admin for this ORM."""
        super().__init__(world)
        self._catalog = catalog
        self._flask_views = frozenset({f"{flask_module}.ModelView", f"{flask_module}.view.ModelView"})

    def knows(self, package: str) -> bool:
        return package in ("flask_admin", "sqladmin")

    def claims(self, cls: ClassInfo) -> bool:
        return _extends(cls, self._flask_views)

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        view = callee.info if type(callee) is Class and self.claims(callee.info) else None
        is_view = view is not None or (type(callee) is External and callee.name in self._flask_views)
        if is_view and (model := arguments.get(0, "model")):
            self._serve(frame, view, model)
        return None

    def finish(self) -> None:
        for cls in list(self.world.classes()):
            if (model := cls.keywords.get("model")) and _extends(cls, _STARLETTE_VIEWS):
                self._serve(self.world.frame(cls.module, cls.node.line), cls, model)

    def _serve(self, frame: Frame, view: ClassInfo | None, model: Value) -> None:
        found = self._catalog.model_of(model)
        # A view's own constructor may take other arguments first.
        tables = found.tables if found else [Param("model", deps=model.deps)] if model.deps else []
        for operation, switch in _SWITCHES.items():
            for table in tables if view is None or view.member(switch) != FALSE else ():
                touch_table(frame, table, operation, f"{self._catalog.orm}.admin")


def _extends(cls: ClassInfo, names: frozenset[str]) -> bool:
    return any(type(base) is External and base.name in names for base in cls.foreign_bases)
