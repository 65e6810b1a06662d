"""Settings that `dfg.toml` supplies, read through a library that is not known: `config("BUCKET")`, `conf.BUCKET`."""

import re

from analyzer.evaluate.domain.values import Arguments, External, Member, Param, Unknown, Value, literal
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.settings.catalog import SettingCatalog


class SuppliedSettings(Library):
    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog
        self._names = {name.upper() for name in self.world.tree.config.settings}
        for name in self._names:
            self.world.watch(name)
            self.world.watch(name.lower())
            self.world.watch(re.split("[._]", name)[-1].lower())

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if not self._names:
            return None
        first, second = literal(arguments.get(0, "key", "name")), literal(arguments.get(1))
        if first is None:
            return None
        # `get("storage", "bucket")` reads a key of a section.
        sections = [f"{first}{separator}{second}" for separator in "._"] if second else []
        found = (self._read(frame, receiver, name) for name in (*sections, first))
        return next(filter(None, found), None)

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        return self._in_section(frame, receiver, name) if self._names else None

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        name = literal(key) if self._names else None
        return self._in_section(frame, receiver, name) if name else None

    def _in_section(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        """`conf.report.bucket` may be `REPORT_BUCKET`, or just `BUCKET`."""
        section = receiver.name.rpartition(".")[2] if type(receiver) is Member or type(receiver) is External else ""
        names = [f"{section}{separator}{name}" for separator in "._" if section]
        return next(filter(None, (self._read(frame, receiver, each) for each in (*names, name))), None)

    def _read(self, frame: Frame, reader: Value, name: str) -> Value | None:
        """A name in small letters may be any record's field, so it counts only on an unscanned package's object."""
        if name.upper() not in self._names:
            return None
        while type(reader) is Member:
            reader = reader.receiver
        origin = reader.origin if type(reader) is Unknown else reader.name if type(reader) is External else ""
        is_foreign = bool(origin) and not self.world.knows(origin.partition(".")[0])
        if is_foreign or (name.isupper() and type(reader) in (Unknown, Param)):
            return self._catalog.setting(self._catalog.scope(frame.module), name, ())
        return None
