"""Uses of a route by its name: `reverse("shop:cart")`, `url_for("pages.review")`, `{% url "cart" %}`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from analyzer.flows.graph import Link, file_of, short_name
from analyzer.flows.location import CodeNode
from analyzer.queries.program import Program

_NAME = re.compile(
    r"""(?:(?P<asks>\b(?:reverse\w*|redirect|resolve_url|url_for|url_path_for|url)\(\s*|\{%-?\s*url\s+|router\[
    |(?:view_?name|pattern_name|url_name|(?:LOGIN|LOGOUT)\w*_URL|login_(?:url|view)|next_page)\s*=\s*)
    |(?<!name=))["'](?P<name>[\w.:-]+)["']""",
    re.VERBOSE,
)
_NO_PLAIN_WORD = re.compile(r"\w[:-]\w")


class RouteNames:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._views: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        """By repository and name without its namespace: each full name with its view."""
        for symbol in program.symbols.values():
            is_view = any(entry.kind == "route" for entry in symbol.entries)
            # Flask and Starlette name a route after its function.
            for name in symbol.route_names or ((short_name(symbol.id),) if is_view else ()):
                self._views[file_of(symbol.id).repo, _bare(name)].append((name, symbol.id))
        declared = ((each, name) for each in program.symbols.values() for name in each.route_names)
        self._with_underscores = {(file_of(each.id).repo, name) for each, name in declared if "_" in name}
        """Such a string may as well be a key or a column."""

    def links(self, file: CodeNode, text: str) -> Iterator[Link]:
        """A string elsewhere than in such a call counts if it is no plain word: it may get there by a variable."""
        line, at = 1, 0
        for found in _NAME.finditer(text) if self._views else ():
            is_sure = bool(found["asks"] or _NO_PLAIN_WORD.search(found["name"]))
            if is_sure or (file.repo, found["name"]) in self._with_underscores:
                line, at = line + text.count("\n", at, found.start("name")), found.start("name")
                views = self._named(file, found["name"], bool(found["asks"]))
                for view in views:
                    user = self._program.symbol_at(file, line)
                    yield Link(user, view, line, "reference" if is_sure and len(views) == 1 else "maybe")

    def _named(self, file: CodeNode, name: str, asked: bool) -> list[str]:
        bare = _bare(name)
        views = self._views.get((file.repo, bare), [])
        if not views and asked:
            # A viewset's routes share the start of their names.
            starts = (bare[: dash.end()] for dash in reversed(list(re.finditer("-", bare))))
            views = next(filter(None, (self._views.get((file.repo, f"{each}*")) for each in starts)), [])
        exact = [view for full, view in views if full == name]
        if exact or not asked:
            return exact
        # The namespace or blueprint is usually named after a folder or file; `.review` is in the caller's own.
        namespace = name.removesuffix(bare).rstrip(".:").rpartition(":")[2]
        near = [view for _, view in views if (namespace in file_of(view).path if namespace else file_of(view) == file)]
        return near or [view for _, view in views]


def _bare(name: str) -> str:
    return re.split("[.:]", name)[-1]
