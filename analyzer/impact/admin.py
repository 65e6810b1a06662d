"""The admin pages of a model that is removed. They are part of the model, so they go with it and do not break."""

from collections.abc import Collection, Mapping
from posixpath import dirname

from analyzer.flows.graph import MODULE, Link, file_of, name_of
from analyzer.flows.resource import Resource
from analyzer.impact.report import Code
from analyzer.queries.program import Program, place_of

_RULE = "django.admin"


class OwnAdmin:
    def __init__(self, program: Program, targets: Collection[str], models: Mapping[Resource, list[str]]) -> None:
        self._program = program
        every = {model for classes in models.values() for model in classes}
        self._removed, self._staying = every.intersection(targets), every.difference(targets)
        tables = self._tables = {table for table, classes in models.items() if self._removed.issuperset(classes)}
        symbols = program.symbols if self._removed else ()
        self._classes = [symbol for symbol in symbols if symbol not in targets and self._is_own_admin(symbol)]
        self.symbols = {each for cls in self._classes for each in self._with_members(cls)}
        self._classes += [each for each in symbols if each not in targets and self._is_own_action(each)]
        self.symbols.update(self._classes)
        self.registrations = [
            flow
            for symbol in symbols
            if name_of(symbol) == MODULE and symbol not in targets
            for flow in program.flows.get(symbol, ())
            if flow.details.rule == _RULE and flow.resource in tables
        ]
        """The flows of lines such as `admin.site.register(Model)`."""
        self._lines = {flow.location for flow in self.registrations}
        self._files = {*map(file_of, self._classes), *(line.file for line in self._lines)}

    def _is_own_admin(self, symbol: str) -> bool:
        entries = self._program.symbols[symbol].entries
        if not entries and self._program.symbols[symbol].kind == "class":
            flows = [flow for flow in self._program.flows.get(symbol, ()) if not flow.details.may]
            return bool(flows) and all(
                f.details.rule == "sqlalchemy.admin" and f.resource in self._tables for f in flows
            )
        return bool(entries) and all(each.kind == "admin" and self._is_removed(each.name, symbol) for each in entries)

    def _is_own_action(self, symbol: str) -> bool:
        exposed, users = self._program.symbols[symbol].exposed, self._program.users.get(symbol, ())
        is_action = exposed and exposed.name in ("action", "display") and symbol not in self.symbols
        return bool(is_action and users) and all(link.caller in self.symbols for link in users)

    def _is_removed(self, model_name: str, admin: str) -> bool:
        """Where several applications have a model of this name, the admin's own is meant."""
        removed, staying = (
            [each for each in group if name_of(each) == model_name and file_of(each).repo == file_of(admin).repo]
            for group in (self._removed, self._staying)
        )
        return any(not staying or dirname(file_of(each)) == dirname(file_of(admin)) for each in removed)

    def _with_members(self, cls: str) -> list[str]:
        return [cls, *(each for member in self._program.members.get(cls, ()) for each in self._with_members(member))]

    def explains(self, link: Link) -> bool:
        """Whether a use of the removed code is there only for the admin: its registration, or an import for that."""
        if file_of(link.caller) not in self._files:
            return False
        if link.kind != "import":
            return self._is_registration(link)
        others = (each for each in self._program.users[link.callee] if file_of(each.caller) == file_of(link.caller))
        return all(each.kind == "import" or each.caller in self.symbols or self.explains(each) for each in others)

    def _is_registration(self, link: Link) -> bool:
        return link.location in self._lines or (link.callee in self.symbols and name_of(link.caller) == MODULE)

    def as_code(self) -> list[Code]:
        """What to delete."""
        program = self._program
        found = [
            (Code(name_of(each), program.symbols[each].kind, program.place(each)), file_of(each))
            for each in self._classes
        ]
        found += [(Code("the admin registration", "statement", str(line)), line.file) for line in sorted(self._lines)]
        imports = [link for model in sorted(self._removed) for link in program.users.get(model, ())]
        for code, file in found:
            own = (link for link in imports if link.kind == "import" and file_of(link.caller) == file)
            code.imported_at = list(dict.fromkeys(place_of(link) for link in own if self.explains(link)))
        return [code for code, _ in found]
