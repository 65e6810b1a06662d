"""Old Flask's spelling of its extensions: `flask.ext.sqlalchemy` is `flask_sqlalchemy`."""

from analyzer.evaluate.domain.values import External, Value
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.orm.core.reading import OLD_EXTENSIONS, modern_name


class OldExtensions(Library):
    subjects = OLD_EXTENSIONS

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is not External or not f"{receiver.name}.".startswith(OLD_EXTENSIONS):
            return None
        package, dot, last = modern_name(f"{receiver.name}.{name}").rpartition(".")
        return frame.attribute(External(package), last) if dot else External(last)
