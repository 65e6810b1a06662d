"""Flask-Login's `current_user`: what the `user_loader` returns, or else the model that has `UserMixin`."""

from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import External, Instance, Value, union
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.web.callbacks import results_of

_USER_MIXIN = External("flask_login.UserMixin")


class FlaskLogin(Library):
    subjects = ("flask_login",)

    def __init__(self, world: World, catalogs: Sequence[Catalog[Model]]) -> None:
        super().__init__(world)
        self._catalogs = catalogs
        self._user: Value | None = None
        self._loading = False

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if name != "current_user" or type(receiver) is not External or not receiver.name.startswith("flask_login"):
            return None
        # The loader may itself read `current_user`.
        if self._user is None and not self._loading and any(catalog.classes for catalog in self._catalogs):
            self._loading = True
            try:
                found = self._loaded_classes() or self._classes_with_mixin()
            finally:
                self._loading = False
            users = [Instance(cls) for cls in found if any(catalog.model(cls) for catalog in self._catalogs)]
            self._user = union(users) if users else None
        return self._user

    def _loaded_classes(self) -> list[ClassInfo]:
        return [each.cls for each in results_of(self.world, ["user_loader"]) if type(each) is Instance]

    def _classes_with_mixin(self) -> list[ClassInfo]:
        return [cls for catalog in self._catalogs for cls in catalog.classes if _USER_MIXIN in cls.bases]
