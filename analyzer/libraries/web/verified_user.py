"""Flask-HTTPAuth's `auth.current_user()` and Flask-JWT-Extended's user: what the application's own check returns."""

from collections.abc import Sequence

from analyzer.evaluate.domain.values import Arguments, External, Instance, Unknown, Value, union
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.web.callbacks import results_of

_CHECKS = {
    "flask_httpauth": ("verify_password", "verify_token"),
    "flask_jwt_extended": ("user_lookup_loader", "user_loader_callback_loader"),
}
_JWT = External("flask_jwt_extended")


class VerifiedUser(Library):
    def __init__(self, world: World, catalogs: Sequence[Catalog[Model]]) -> None:
        super().__init__(world)
        self._catalogs = catalogs
        self._users: dict[str, Value | None] = {}

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        return self._user(_JWT.name) if name == "current_user" and receiver == _JWT else None

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if method == "current_user" and type(receiver) is Unknown and receiver.origin.startswith("flask_httpauth"):
            return self._user("flask_httpauth")
        return self._user(_JWT.name) if method == "get_current_user" and receiver == _JWT else None

    def _user(self, package: str) -> Value | None:
        if package not in self._users:
            # A check may itself ask for the user.
            self._users[package] = None
            found = [each.cls for each in results_of(self.world, _CHECKS[package]) if type(each) is Instance]
            users = [Instance(cls) for cls in found if any(catalog.model(cls) for catalog in self._catalogs)]
            self._users[package] = union(users) if users else None
        return self._users[package]
