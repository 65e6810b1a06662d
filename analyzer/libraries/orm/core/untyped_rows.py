"""Tells the model of an untyped variable that code changes, saves or hands to a session."""

import re
from abc import ABC
from functools import cached_property

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Member, Param, Unknown, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.emit import NAMED_AFTER
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.variables import Uses, Variables, is_annotated, package_of

_BY_ATTRIBUTES = "the only model that has all the attributes used"
_NO_ROW = re.compile(
    r"(?:^|[._])(?:form|args|options|opts|config|conf|settings|request|response|data|payload|params|schema|dto|in)$"
    r"|(?:^|[._])form\.|^(?:self|cls|g|app|session)$"
)
"""The names of variables that often have a model's attributes and hold no row."""
_WORDS_FOR_ROWS = re.compile(r"_(?:obj|object|instance|row|record|model|entry|db|orm|to_\w+)$")
_FLUSHES = ("commit", "flush")

Guess = tuple[Model, str]
"""A model, and why a variable is taken for one of its rows."""


def is_untyped(value: Value) -> bool:
    return type(value) in (Member, Unknown) or (type(value) is Param and value.fallback is None)


class UntypedRows(Variables, ABC):
    """Its evidence is all that a function reads and sets on a variable."""

    def changed(self, frame: Frame, receiver: Value, attribute: str) -> Guess | None:
        """The model of the untyped value on which the line in hand sets an attribute."""
        uses = self._uses_in(frame) if attribute in self._having and self._may_hold_row(frame, receiver) else None
        variable = uses and _single(uses.setters.get((frame.line, attribute)))
        if not uses or not variable or variable in uses.constructed or _NO_ROW.search(variable):
            return None
        found = self._told(uses, variable, is_row=False)
        if found and found[0].name in self._other_names and not any(name in _FLUSHES for _, name in uses.owners):
            # The variable may as well hold that other class's object, such as the model's twin in an API.
            return None
        return found if found and self._has_all(found[0], uses.used(variable)) else None

    def given_to(self, frame: Frame, method: str) -> Guess | None:
        """The model of the variable that the line in hand passes to a method that only takes rows."""
        uses = self._uses_in(frame)
        variable = uses and _single(uses.arguments.get((frame.line, method)))
        return self._told(uses, variable, is_row=True) if uses and variable else None

    def called(self, frame: Frame, receiver: Value, method: str) -> Guess | None:
        """The model of the untyped value on which the line in hand calls a method that rows have, such as `save`."""
        uses = self._uses_in(frame) if self._may_hold_row(frame, receiver) else None
        variable = uses and _single(uses.owners.get((frame.line, method)))
        if not uses or not variable or _NO_ROW.search(variable):
            return None
        found = self._told(uses, variable, is_row=bool(uses.assigned[variable]))
        return found if found and self._has_all(found[0], uses.used(variable)) else None

    def receiver_name(self, frame: Frame, method: str) -> str:
        """The last word of the variable or attribute on which the line in hand calls a method."""
        uses = self._uses_in(frame)
        return _single(uses.owners.get((frame.line, method))).rpartition(".")[2] if uses else ""

    def _may_hold_row(self, frame: Frame, value: Value) -> bool:
        return not is_annotated(frame, value) and not package_of(value)

    def _meant_by(self, word: str) -> list[Model]:
        return [each.target for each in self._orm.relations.named(word) if not each.many]

    def _any_owner_of(self, frame: Frame, receiver: Value, attribute: str) -> Guess | None:
        """Also the owner of `x.local_groups`: a name of several words that only models have, all with one meaning."""
        if found := super()._any_owner_of(frame, receiver, attribute):
            return found
        is_telling = attribute in self._leading_on and self._is_telling(attribute)
        uses = self._uses_in(frame) if is_telling and self._may_hold_row(frame, receiver) else None
        variable = uses and _single(uses.owners.get((frame.line, attribute)))
        if not uses or not variable or _NO_ROW.search(variable):
            return None
        used = uses.used(variable)
        fitting = [each for each in self._having.get(attribute, ()) if self._has_all(each, used)]
        relations = [self._orm.relations.get(model, attribute) for model in fitting]
        agree = all(relations) and len({tuple(each.models) for each in relations if each}) == 1
        model = fitting[0] if agree else self._only(fitting)
        return (model, _BY_ATTRIBUTES) if model else None

    def _told(self, uses: Uses, variable: str, is_row: bool) -> Guess | None:
        """With `is_row`, the variable certainly holds a row, so that any sign of its model is enough."""
        names = uses.used(variable) - self.inherited
        model, why = self._fitting(variable, names)
        if model:
            return model, why or _BY_ATTRIBUTES
        if is_row and (model := self._named_by(variable)) and self._has_all(model, names):
            return model, NAMED_AFTER
        if names and (is_row or any(map(self._is_telling, names))):
            model = self._only([each for each in self._having.get(min(names), ()) if self._has_all(each, names)])
            return (model, _BY_ATTRIBUTES) if model else None
        return None

    def _named_by(self, variable: str) -> Model | None:
        """The model of `new_order`, `order_obj` or `orders`. Failing that, the only one like `ShopOrder`."""
        words = _WORDS_FOR_ROWS.sub("", variable.rpartition(".")[2].lower()).split("_")
        for start in range(len(words)):
            name = "".join(words[start:])
            spellings = (name, name.removesuffix("s"), f"{name}s", f"{name}model")
            if found := [model for each in spellings for model in self._orm.catalog.called(each) if not model.abstract]:
                return self._only(list(dict.fromkeys(found)))
        return self._only([each for each in self._orm.catalog.installed() if words[-1] in _endings(each.name)])

    def _has_all(self, model: Model, names: set[str]) -> bool:
        return all(model in self._having.get(name, ()) for name in names - self.inherited)

    def _is_telling(self, name: str) -> bool:
        """Whether an attribute's name alone points to a model."""
        return "_" in name.strip("_") and not name.endswith("_id") and name not in self._of_other_classes

    @cached_property
    def _other_classes(self) -> list[ClassInfo]:
        """Those that are neither a model nor a mixin of one."""
        of_models = {each for model in self._orm.catalog.scanned() if model.cls for each in model.cls.mro}
        return [cls for cls in self._orm.world.classes() if cls not in of_models]

    @cached_property
    def _other_names(self) -> set[str]:
        return {cls.name for cls in self._other_classes}

    @cached_property
    def _of_other_classes(self) -> set[str]:
        """Their methods, and what those set."""
        return {name for cls in self._other_classes for name in (*cls.assigners, *(v.name for v in cls.methods))}


def _endings(class_name: str) -> list[str]:
    """`phoneclaim` and `claim` for `UserPhoneClaim`."""
    return [class_name[at:].lower() for at, letter in enumerate(class_name) if letter.isupper()]


def _single(variables: set[str] | None) -> str:
    return next(iter(variables)) if variables and len(variables) == 1 else ""
