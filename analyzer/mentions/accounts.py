"""The places of a repository that its flows and its schema already explain."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from analyzer.flows.flow import Flow
from analyzer.flows.leads import Access
from analyzer.flows.location import Location
from analyzer.flows.names import names_of
from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange
from analyzer.mentions.document import Span
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.names import File, Use


class Accounts:
    """Resources with one `key` explain each other's places: a flow on `sales.orders` explains the word `orders`."""

    def __init__(
        self, repo: str, flows: Iterable[Flow], schema: Iterable[SchemaChange], key: Callable[[Resource], str]
    ) -> None:
        self._key = cache(key)
        self._accounts: dict[tuple[str, str], dict[int, set[Access]]] = defaultdict(dict)
        self._settings: dict[str, set[str]] = defaultdict(set)
        for flow in flows:
            for name in names_of(flow):
                for location in (flow.location, *flow.helpers):
                    self._add(repo, location, name, "write" if flow.writes else "read")
                self._settings[key(name)].update(flow.details.settings if flow.repo == repo else ())
        for change in schema:
            for name in filter(None, (change.resource, change.renamed_to)):
                self._add(repo, change.location, name, "any")

    def _add(self, repo: str, location: Location, resource: Resource, access: Access) -> None:
        if location.repo == repo:
            self._accounts[location.path, self._key(resource)].setdefault(location.line, set()).add(access)

    def explains_whole(self, file: File, word: Span, resource: Resource) -> bool:
        """Whether the place is explained however it stands: by a flow on its line, or in its SQL file."""
        accounts = self._accounts.get((file.document.path, self._key(resource)))
        if not accounts:
            return False
        return file.document.language is not PYTHON or file.document.line_at(word.start) in accounts

    def explains(self, file: File, word: Span, resource: Resource, use: Use) -> bool:
        """Whether a flow is in the same statement or, going the same way, in the same function."""
        document, key = file.document, self._key(resource)
        if settings := self._settings.get(key):
            # The setting's name is on this line, or on the one above in a list of `name` and `value`.
            lines = "".join(document.text_before(word.start).rsplit("\n", 2)[-2:]).lower()
            if any(setting.rpartition(".")[2].lower() in lines for setting in settings):
                return True
        accounts = self._accounts.get((document.path, key))
        if not accounts:
            return False
        if use.is_of_file or self.explains_whole(file, word, resource):
            return True
        scope = file.outline.scope_at(word.start)
        if scope and not use.stands_alone:
            scope = scope.outer if scope.is_class and scope.outer else scope
            first, last = document.line_at(scope.start), document.line_at(scope.end - 1)
            within = (accesses for line, accesses in accounts.items() if first <= line <= last)
            if any(use.access == "any" or use.access in accesses for accesses in within):
                return True
        first, last = map(document.line_at, file.outline.statement_at(word.start))
        return any(first <= line <= last for line in accounts)
