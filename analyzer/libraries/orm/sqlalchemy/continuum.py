"""SQLAlchemy-Continuum, which keeps the past rows of a model with `__versioned__` in a table of its own."""

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import Arguments, Const, External, Handle, Instance, Map, Value, literal
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.orm.core.emit import touch_table
from analyzer.libraries.orm.core.model import place_of
from analyzer.libraries.orm.core.reading import is_false, qualified
from analyzer.libraries.orm.sqlalchemy.handles import EXPRESSION, MENTIONED, UNSCANNED_MODEL, build
from analyzer.libraries.orm.sqlalchemy.models import Catalog

_PACKAGE = "sqlalchemy_continuum"
_OPTIONS = "__versioned__"
_TRANSACTIONS = Const("transaction")


class Continuum(Library):
    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog

    def knows(self, package: str) -> bool:
        return package == _PACKAGE

    def claims(self, cls: ClassInfo) -> bool:
        return cls.member(_OPTIONS) is not None

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is not External or not callee.name.startswith(_PACKAGE):
            return None
        if callee.name.endswith(".transaction_class"):
            return _model_on(_TRANSACTIONS)
        if not callee.name.endswith(".version_class") or (subject := arguments.get(0, "model")) is None:
            return None
        frame.needs_type(subject)
        model = self._catalog.model_of(subject)
        return _model_on(table) if model and (table := self._version_table(model.cls)) else None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        table = self._version_table(receiver.cls) if name == "versions" and type(receiver) is Instance else None
        return frame.attribute(_model_on(table), "query") if table else None

    def finish(self) -> None:
        for model in self._catalog.scanned():
            if model.cls.module.tree is self.world.tree and (versions := self._version_table(model.cls)):
                frame = self.world.frame(*place_of(model.cls, _OPTIONS))
                for table in (versions, _TRANSACTIONS):
                    touch_table(frame, table, "INSERT", "sqlalchemy.model", may="history of each change")

    def _version_table(self, cls: ClassInfo) -> Value | None:
        model, options = self._catalog.model(cls), cls.member(_OPTIONS)
        if model is None or type(options) is not Map or is_false(options.get("versioning")):
            return None
        before, _, after = (literal(options.get("table_name")) or "%s_version").partition("%s")
        schema = (literal(model.table) or "").rpartition(".")[0]
        return qualified(concat([before, model.bare_table, after]), Const(schema) if schema else None)


def _model_on(table: Value) -> Handle:
    return build(EXPRESSION, [(MENTIONED, table), UNSCANNED_MODEL])
