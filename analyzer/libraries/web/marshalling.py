"""Flask-RESTful and Flask-RESTX, which describe a response by a dictionary of fields."""

from analyzer.evaluate.domain.values import (
    NONE,
    Arguments,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Value,
    arguments,
    handle,
    literal,
    mapping,
    options,
)
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.web.serializers import rows_in

_PACKAGES = ("flask_restful.", "flask_restx.", "flask_restplus.")
_FIELD = "marshalling.field"


class Marshalling(Library):
    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is not External or not callee.name.startswith(_PACKAGES):
            return None
        owner, _, name = callee.name.rpartition(".")
        if owner.endswith(".fields"):
            inner = arguments.get(0, "nested", "model", "cls_or_instance") if name in ("Nested", "List") else None
            return handle(
                _FIELD, {"inner": inner or NONE, "attribute": arguments.get(None, "attribute") or NONE}, typed=True
            )
        if name == "marshal":
            self._marshal(frame, arguments)
        return None

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        """The methods of an `Api` or a `Namespace`."""
        if method == "marshal":
            self._marshal(frame, arguments)
        if method not in ("model", "inherit", "clone"):
            return None
        parts = [each for each in arguments.positional[1:] if type(each) is Map]
        entries = [entry for each in parts for entry in each.entries]
        return mapping(entries) if any(type(v) is Handle and v.kind == _FIELD for _, v in entries) else None

    def _marshal(self, frame: Frame, given: Arguments) -> None:
        data, fields = given.get(0, "data"), given.get(1, "fields")
        if data and fields:
            frame.needs_type(data)
            read_fields(frame, fields, data)


def read_fields(frame: Frame, fields: Value, data: Value) -> None:
    """Reads from each row the attributes that the fields name, and so on for the fields nested in them."""
    for key, field in (entry for each in options(fields) if type(each) is Map for entry in each.entries):
        if type(field) is Map:
            read_fields(frame, field, data)
            continue
        source = field.need("attribute") if type(field) is Handle and field.kind == _FIELD else NONE
        path = literal(source) or literal(key) or ""
        held = [v for each in options(data) if type(each) is Map and (v := each.get(path))]
        for row in rows_in(frame, data) if not held else ():
            held.append(frame.call(source, arguments([row])) if type(source) is Func else _at(frame, row, path))
        while type(field) is Handle and field.kind == _FIELD:
            field = field.need("inner")
        for value in held:
            read_fields(frame, field, value)


def _at(frame: Frame, row: Instance, path: str) -> Value:
    value: Value = row
    for name in path.split("."):
        value = frame.attribute(value, name)
    return value
