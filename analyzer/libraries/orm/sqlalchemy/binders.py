"""marshmallow's model schemas, which fill a model from a request."""

from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    TRUE,
    Arguments,
    Class,
    External,
    Instance,
    Member,
    Value,
    many,
)
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.sqlalchemy.unit_of_work import UnitOfWork

_OLD_SCHEMA = "ModelSchema"
_SCHEMAS = frozenset({_OLD_SCHEMA, "SQLAlchemySchema", "SQLAlchemyAutoSchema"})


class Binders(Library):
    def __init__(self, world: World, work: UnitOfWork) -> None:
        super().__init__(world)
        self._work = work

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is Member and callee.name in ("load", "loads") and type(callee.receiver) is Instance:
            return self._load(frame, callee.receiver, arguments)
        return None

    def _load(self, frame: Frame, schema: Instance, given: Arguments) -> Value | None:
        bases = {
            base.name.rpartition(".")[2] for base in schema.cls.foreign_bases if isinstance(base, External | Member)
        }
        meta = schema.cls.member("Meta")
        if not bases & _SCHEMAS or type(meta) is not Class or type(model := meta.info.member("model")) is not Class:
            return None
        made_with = schema.arguments or NO_ARGUMENTS
        if (
            _OLD_SCHEMA not in bases
            and (made_with.get(None, "load_instance") or meta.info.member("load_instance")) != TRUE
        ):
            return None
        loaded = Instance(model.info)
        if given.get(None, "instance") or made_with.get(None, "instance"):
            self._work.change(frame, loaded)
        elif type(made := frame.call(model, NO_ARGUMENTS)) is Instance:
            loaded = made
        if TRUE in (given.get(None, "many"), made_with.get(None, "many")):
            return many(loaded)
        # Under marshmallow 2, the instance is the `data` of what `load` returns.
        return Instance(loaded.cls, loaded.arguments, (("data", loaded),)) if _OLD_SCHEMA in bases else loaded
