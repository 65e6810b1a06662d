"""Turns what `packages.py` says of a function, method or property into flows."""

from analyzer.evaluate.domain.values import NO_ARGUMENTS, RUN_TIME, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.reading import first_string, leaves
from analyzer.libraries.orm.django import contrib, packages
from analyzer.libraries.orm.django.packages import Does
from analyzer.libraries.orm.django.relations import Relations

_Table = dict[str, dict[str, tuple[Does, ...]]]


class AddOns:
    def __init__(self, orm: Orm, relations: Relations) -> None:
        self._orm = orm
        self._relations = relations
        self._catalog = relations.catalog
        self._bases: dict[Model, list[str]] = {}

    def method(self, frame: Frame, model: Model, name: str, deps: int = 0) -> Value | None:
        return self._look_up(frame, packages.METHODS, model, name, deps)

    def query_method(self, frame: Frame, model: Model, name: str) -> None:
        self._look_up(frame, packages.QUERY_METHODS, model, name, 0)

    def property(self, frame: Frame, model: Model, name: str, deps: int = 0) -> Value | None:
        return self._look_up(frame, packages.PROPERTIES, model, name, deps)

    def attributes(self, model: Model) -> set[str]:
        tables = (packages.METHODS, packages.PROPERTIES)
        return {name for table in tables for base in self.bases(model) for name in table.get(base, ())}

    def _look_up(self, frame: Frame, table: _Table, model: Model, name: str, deps: int) -> Value | None:
        for base in self.bases(model):
            if found := table.get(base, {}).get(name):
                return self.carry_out(frame, found, model, deps)
        return None

    def bases(self, model: Model) -> list[str]:
        """A model's bases from other packages, each followed by its module and its package."""
        if model not in self._bases:
            own = contrib.BY_LABEL.get(model.key.lower())
            written = model.cls.external_bases if model.cls else []
            known = [(contrib.imported(each), each) for each in written] + [(own, "")] * bool(own)
            names = [shipped.dotted if shipped else name for shipped, name in known]
            names += [contrib.BY_LABEL[v.key.lower()].dotted for v in model.parents if v.key in contrib.PARENTS]
            self._bases[model] = [
                each for v in names for each in (v, v.rpartition(".")[0] + ".", v.partition(".")[0] + ".")
            ]
        return self._bases[model]

    def carry_out(
        self, frame: Frame, steps: tuple[Does, ...], subject: Model | None = None, deps: int = 0, rule: str = "package"
    ) -> Value:
        result: Value = RUN_TIME
        for does in steps:
            listed = {"SELECT": does.reads, "INSERT": does.inserts, "UPDATE": does.updates, "DELETE": does.deletes}
            for operation, words in listed.items():
                for word in words.split():
                    may = does.may or ("depends on the subclass" if word == packages.CHILDREN else "")
                    self._orm.touch(frame, self._tables(frame, word, subject), operation, rule, deps, may)
            if does.gives_row:
                result = self._orm.row(self._model(frame, does.gives_row, subject), deps)
            elif does.gives_rows:
                model = self._catalog.as_value(self._model(frame, does.gives_rows, subject), deps)
                result = frame.call(frame.attribute(frame.attribute(model, "_default_manager"), "all"), NO_ARGUMENTS)
        return result

    def _tables(self, frame: Frame, word: str, subject: Model | None) -> list[Model]:
        if subject and word == packages.CHILDREN:
            owner = self._catalog.model(frame.function.owner) if frame.function and frame.function.owner else None
            allowed = leaves(owner.cls.member("subpage_types")) if owner and owner.cls and subject.cls is None else ()
            return [self._catalog.resolve(each, owner.app) for each in allowed if owner]
        if subject and word == packages.PARTS:
            return self._relations.parts(subject)
        if subject and word in (packages.TRANSLATIONS, packages.RENDITIONS, packages.HITS):
            relation = self._orm.relations.get(subject, word)
            return relation.models if relation else []
        label, _, field = word.rpartition(".")
        if label == contrib.USER_SETTING or "." in label:
            relation = self._orm.relations.get(self._model(frame, label, subject), field)
            return [relation.through] if relation and relation.through else []
        return self._model(frame, word, subject).with_parents

    def _model(self, frame: Frame, word: str, subject: Model | None) -> Model:
        if subject and word in (packages.OWN, packages.TREE):
            return subject if word == packages.OWN or not subject.concrete.parents else subject.with_parents[-1]
        if setting := packages.SWAPPED_BY.get(word):
            word = first_string(self._catalog.project.setting(setting, frame.module)) or word
        return self._catalog.user(frame.module) if word == contrib.USER_SETTING else self._catalog.named(word)
