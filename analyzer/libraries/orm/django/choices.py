"""The fields and choices that a form's methods set up: `self.fields["owner"].queryset = ...`."""

from collections import defaultdict

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Class, Handle, Value, literal
from analyzer.evaluate.library import Frame, World


class AssignedFields:
    def __init__(self, world: World) -> None:
        self._world = world
        self._fields: dict[ClassInfo, dict[tuple[str, Handle], None]] = defaultdict(dict)
        self._searched = False

    def note(self, frame: Frame, form: Value | None, name: Value | None, field: Handle) -> None:
        """What one caller makes a method assign is left out, since it does not hold for the whole class."""
        if type(form) is Class and frame.outermost is frame:
            self._fields[form.info][literal(name) or "", field] = None

    def of(self, cls: ClassInfo | None) -> list[tuple[str, Handle]]:
        """Each field with its name, which is empty if it is computed."""
        if cls and not self._searched:
            self._searched = True
            self._world.run_mentions("self.fields[")
        return [each for owner in (cls.mro if cls else ()) for each in self._fields.get(owner, ())]
