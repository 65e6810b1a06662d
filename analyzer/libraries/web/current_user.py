"""The signed-in user, where convention keeps it: Pyramid's `request.user`, Flask's `g.user` and its extensions."""

from collections.abc import Sequence

from analyzer.evaluate.domain.values import External, Instance, Member, Param, Value
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.libraries.orm.core.model import Model

_HOLDERS = ("flask.g", "flask_jwt_extended", "flask_security")


class CurrentUser(Library):
    subjects = (".user", ".current_user")

    def __init__(self, world: World, catalogs: Sequence[Catalog[Model]]) -> None:
        super().__init__(world)
        self._catalogs = catalogs

    def start(self) -> None:
        if any(catalog.is_used for catalog in self._catalogs):
            self.world.watch("user")

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if name not in ("user", "current_user"):
            return None
        is_request = isinstance(receiver, Param | Member) and receiver.name == "request"
        if not is_request and not (type(receiver) is External and receiver.name in _HOLDERS):
            return None
        models = [model for catalog in self._catalogs for model in catalog.called("User") if not model.abstract]
        users = [model.cls for model in models if model.cls and model.name == "User"]
        return Instance(users[0]) if len(users) == 1 else None
