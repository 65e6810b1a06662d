"""Packages that run the queries on a model for the application: Advanced Alchemy, FastCRUD and the user stores."""

import re

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    Arguments,
    Class,
    External,
    Handle,
    Instance,
    Member,
    Value,
    arguments,
    class_behind,
    handle,
    literal,
)
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.orm.core.reading import last_name
from analyzer.libraries.orm.sqlalchemy.crud import Crud, operations_of
from analyzer.libraries.orm.sqlalchemy.handles import STORED
from analyzer.libraries.orm.sqlalchemy.models import Catalog
from analyzer.libraries.orm.sqlalchemy.unit_of_work import UnitOfWork

PACKAGES = {"advanced_alchemy", "litestar", "fastcrud", "fastapi_users", "fastapi_users_db_sqlalchemy"}
PACKAGES |= {"flask_security", "flask_dance"}

_REPOSITORY = "crud.repository"
_FASTCRUD = "crud.fastcrud"
_DATASTORE = "crud.datastore"
_SECURITY = "crud.security"
_ADVANCED_ALCHEMY = re.compile(r"(?:advanced_alchemy|litestar)\..*SQLAlchemy(?:Async|Sync)\w*Repository\w*")
_ALSO_LOADS = frozenset({"add", "create", "update", "delete"})
"""Its methods that fetch the row before they change it, or refresh it afterwards."""
_EVERYTHING = ("SELECT", "INSERT", "UPDATE", "DELETE")
_BY_THE_PACKAGE = "the package's own routes and checks"
_STORES = {
    "SQLAlchemyUserDatabase": ((1, "user_table"), (2, "oauth_account_table")),
    "SQLAlchemyAccessTokenDatabase": ((1, "access_token_table"),),
    "SQLAlchemyStorage": ((0, "model"),),
    "crud_router": ((1, "model"),),
}
"""What keeps rows for a package's own views, with the position and name of each argument that is a model."""
_DATASTORES = frozenset({"SQLAlchemyUserDatastore", "SQLAlchemySessionUserDatastore", "FSQLALiteUserDatastore"})
_CHANGES_USER = re.compile(
    r"toggle_active|(?:de)?activate_user|reset_user_access|set_\w*uniquifier|(?:tf|us)_(?:re)?set"
)


class Repositories(Library):
    def __init__(self, catalog: Catalog, crud: Crud, work: UnitOfWork) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog
        self._crud = crud
        self._work = work

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and callee.name.partition(".")[0] in PACKAGES:
            return self._construct(frame, last_name(callee.name), arguments)
        if type(callee) is not Member:
            return None
        receiver, method = callee.receiver, callee.name
        if type(receiver) is not Handle:
            return self._call_inherited(frame, receiver, method, arguments)
        if receiver.kind == _DATASTORE:
            return self._call_datastore(frame, receiver, method, arguments)
        if receiver.kind == _FASTCRUD and method == "delete":
            # It only marks the row if the model has a column for that.
            cls = class_behind(receiver.need("model"))
            method = "update" if cls and self._catalog.attribute(cls, "is_deleted") else method
        if receiver.kind not in (_REPOSITORY, _FASTCRUD):
            return None
        found = self._crud.call(frame, receiver.need("model"), method, arguments)
        # FastCRUD gives dictionaries.
        return STORED if found and receiver.kind == _FASTCRUD else found

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        return receiver.get(name) if type(receiver) is Handle and receiver.kind in (_SECURITY, _DATASTORE) else None

    def _construct(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        if name == "FastCRUD":
            return handle(_FASTCRUD, {"model": given.find(0, "model") or STORED}, typed=True)
        if name == "Security":
            return handle(_SECURITY, {"datastore": store}) if (store := given.get(1, "datastore")) else None
        if name in _DATASTORES:
            user, role = given.get(1, "user_model") or STORED, given.get(2, "role_model") or NONE
            self._leave_to_package(frame, user, ("SELECT", "INSERT", "UPDATE"))
            self._leave_to_package(frame, role, ("SELECT",))
            self._load_roles(frame, user)
            return handle(_DATASTORE, {"user_model": user, "role_model": role}, typed=True)
        models = [model for place in _STORES.get(name, ()) if (model := given.get(*place))]
        for model in models:
            self._leave_to_package(frame, model, _EVERYTHING)
        return handle(_REPOSITORY, {"model": models[0]}, typed=True) if models and name != "crud_router" else None

    def _leave_to_package(self, frame: Frame, model: Value, operations: tuple[str, ...]) -> None:
        for operation in operations:
            self._work.apply(frame, operation, model, _BY_THE_PACKAGE)

    def _load_roles(self, frame: Frame, user: Value) -> None:
        """Flask-Security reads a user's roles on each request, through their link table."""
        if type(user) is Class and user.info.member("roles"):
            frame.element(frame.attribute(Instance(user.info), "roles"))

    def _call_datastore(self, frame: Frame, store: Handle, method: str, given: Arguments) -> Value | None:
        user, role, first = store.need("user_model"), store.need("role_model"), given.get(0)
        if method in ("add_role_to_user", "remove_role_from_user"):
            if literal(given.get(1, "role")):
                self._crud.perform(frame, role, ("SELECT",), NO_ARGUMENTS)
            self._change_roles(frame, user, "append" if method.startswith("add") else "remove")
        elif method in ("put", "delete") and first:
            (self._work.add if method == "put" else self._work.delete)(frame, first)
        elif _CHANGES_USER.fullmatch(method) or "_permissions_" in method:
            self._work.apply(frame, "UPDATE", role if "_permissions_" in method else user)
        elif method.endswith(("_user", "_role")):
            if method == "create_user" and given.get(None, "roles"):
                self._change_roles(frame, user, "append")
            return self._crud.call(frame, user if method.endswith("_user") else role, method, NO_ARGUMENTS)
        else:
            return None
        return STORED

    def _change_roles(self, frame: Frame, user: Value, method: str) -> None:
        if type(user) is Class:
            frame.call(frame.attribute(frame.attribute(Instance(user.info), "roles"), method), arguments([STORED]))

    def _call_inherited(self, frame: Frame, receiver: Value, method: str, given: Arguments) -> Value | None:
        """A method that a repository or service of the application inherits from Advanced Alchemy."""
        owner = receiver.receiver if type(receiver) is Member and receiver.name == "repository" else receiver
        cls = class_behind(owner)
        if cls is None or not any(map(_ADVANCED_ALCHEMY.fullmatch, cls.external_bases)):
            return None
        if method == "new":
            return Instance(cls, deps=owner.deps)
        if not operations_of(method) or method == "get_id_attribute_value":
            return None
        model = _model_of(frame, owner, cls)
        if method in _ALSO_LOADS:
            self._crud.perform(frame, model, ("SELECT",), NO_ARGUMENTS)
        return self._crud.call(frame, model, method, given)


def _model_of(frame: Frame, owner: Value, cls: ClassInfo) -> Value:
    is_service = any(base.endswith("Service") for base in cls.external_bases)
    return frame.attribute(frame.attribute(owner, "repository_type") if is_service else owner, "model_type")
