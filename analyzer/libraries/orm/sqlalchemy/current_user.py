"""The signed-in user, where convention keeps it: Pyramid's `request.user`, Flask's `g.user` and its extensions."""

from analyzer.evaluate.domain.values import External, Instance, Member, Param, Value
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.sqlalchemy.models import Catalog

_HOLDERS = ("flask.g", "flask_jwt_extended", "flask_security")


class CurrentUser(Library):
    def __init__(self, world: World, catalog: Catalog) -> None:
        super().__init__(world)
        self._catalog = catalog

    def start(self) -> None:
        if self._catalog.is_used:
            self.world.watch("user")

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if name not in ("user", "current_user"):
            return None
        is_request = isinstance(receiver, Param | Member) and receiver.name == "request"
        if not is_request and not (type(receiver) is External and receiver.name in _HOLDERS):
            return None
        users = [cls for cls in self._catalog.classes if cls.name == "User" and self._catalog.model(cls)]
        return Instance(users[0]) if len(users) == 1 else None
