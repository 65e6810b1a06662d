"""Subclasses of the authentication backends, token checks and account adapters that packages provide."""

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import Arguments, Instance, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.reading import given, last_name, line_of
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.packages import INHERITED
from analyzer.libraries.orm.django.part import Part

_PACKAGES = ("django.", "rest_framework", "oauth2_provider.", "allauth.", "mozilla_django_oidc.")


class Accounts(Part):
    def __init__(self, orm: DjangoOrm) -> None:
        self._orm = orm
        self._bases: dict[ClassInfo, str] = {}

    def note_class(self, cls: ClassInfo) -> bool:
        for base in cls.external_bases:
            if last_name(base) in INHERITED and base.startswith(_PACKAGES):
                self._bases[cls] = last_name(base)
            elif base in INHERITED:
                self._bases[cls] = base
        return cls in self._bases

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        if type(receiver) is not Instance or receiver.cls not in self._bases:
            return None
        if name == "get_model" and self._bases[receiver.cls] == "TokenAuthentication":
            catalog = self._orm.catalog
            return given(receiver.cls.member("model")) or catalog.as_value(catalog.named("authtoken.Token"))
        steps = INHERITED[self._bases[receiver.cls]].get(name)
        if steps and (model := given(receiver.cls.member("model"))):
            catalog = self._orm.catalog
            tables = [*catalog.resolve(model).with_parents, *catalog.user(frame.module).with_parents]
            self._orm.touch(frame, tables, "SELECT", "auth")
            return None
        return self._orm.add_ons.carry_out(frame, steps, rule="auth") if steps else None

    def parameter(self, frame: Frame, cls: ClassInfo, function: Function, name: str, deps: int) -> Value | None:
        return self._orm.row(self._orm.catalog.user(function.module)) if name in ("user", "user_obj") else None

    def finish(self) -> None:
        for cls, base in self._bases.items():
            model = given(cls.members.get("model")) if base == "TokenAuthentication" else None
            if model and cls.module.tree is self._orm.world.tree:
                frame = self._orm.world.frame(cls.module, line_of(cls, "model"))
                self._orm.touch(frame, self._orm.catalog.resolve(model).with_parents, "SELECT", "auth")
