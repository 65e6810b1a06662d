"""Luigi: a task is an entry, its parameters are what it was made with, and its input is its requirements' output."""

import re

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    Arguments,
    Class,
    External,
    Instance,
    Map,
    Member,
    Seq,
    Value,
    each_option,
    mapping,
    sequence,
)
from analyzer.evaluate.library import SCANNED, Frame, Library
from analyzer.flows.entries import Entry

_TASK = re.compile(r"luigi\.(?:\w+\.)*(?:\w*Task|CopyToTable|S3Copy\w+|\w+Query)")
_PARAMETER = re.compile(r"luigi\.(?:parameter\.)?(?:Optional|OptionalStr|Choice)?Parameter")


class Luigi(Library):
    subjects = ("luigi", SCANNED)

    def claims(self, cls: ClassInfo) -> bool:
        return any(map(_TASK.fullmatch, cls.external_bases))

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and _PARAMETER.fullmatch(callee.name):
            return arguments.get(0, "default")
        if type(callee) is Member and callee.name == "input" and type(task := callee.receiver) is Instance:
            has_requirements = self.claims(task.cls) and task.cls.member("requires")
            return _outputs(frame, _call(frame, task, "requires")) if has_requirements else None
        return None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is not Instance or receiver.arguments is None:
            return None
        return receiver.arguments.get(None, name) if self.claims(receiver.cls) else None

    def finish(self) -> None:
        for cls in self.world.classes():
            if self.claims(cls) and not cls.subclasses:
                self.world.mark_entry(Class(cls), Entry("luigi", cls.name))


def _call(frame: Frame, task: Value, method: str) -> Value:
    return frame.call(frame.attribute(task, method), NO_ARGUMENTS)


def _outputs(frame: Frame, required: Value) -> Value:
    """The targets of some tasks, in the same shape."""

    def of(each: Value) -> Value:
        if type(each) is Seq:
            return sequence([_outputs(frame, item) for item in each.items], each.exact)
        if type(each) is Map:
            return mapping([(key, _outputs(frame, item)) for key, item in each.entries], each.exact)
        return _call(frame, each, "output")

    return each_option(required, of)
