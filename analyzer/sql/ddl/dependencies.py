"""Finds what DDL makes one object depend on: foreign keys, defaults, partitions, inheritance, triggers and bodies.

Clauses are found among a statement's terms and not in its tree. sqlglot rejects much vendor DDL (`NOT VALID`, `ATTACH
PARTITION`, most triggers), and a foreign key that is missed makes a table that is needed look unused.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from analyzer.flows.schema.changes import Relation
from analyzer.sql.effects import Effects
from analyzer.sql.model import Definition, Statement
from analyzer.sql.tokens.commands import Header
from analyzer.sql.tokens.terms import GROUP, Term, at, find, keywords, listed, skip

_BEFORE_NAME = keywords("WITH CHECK NOCHECK ADD ALTER MODIFY DROP COLUMN IF NOT EXISTS ONLY")
_NO_COLUMN = keywords("INDEX KEY PRIMARY UNIQUE PARTITION")
_ON_DELETE = ("cascade", "set null", "set default", "restrict")


def table_dependencies(terms: Sequence[Term], header: Header, effects: Effects) -> Iterator[Definition]:
    """Those that a CREATE TABLE or ALTER TABLE adds or takes away."""
    creates = terms[0].word == "CREATE"
    node = effects.node(header.name.parts, creates=creates)
    if node is None:
        return
    table, rest = _Table(node, effects), terms[header.rest :]
    if not creates:
        for action in listed(rest):
            yield from table.action(action)
        return
    if (at(rest, 0).word, at(rest, 1).word) == ("PARTITION", "OF"):
        yield from table.on("partition", at(rest, 2))
        rest = rest[3:]
    for item in listed(at(rest, 0).inner):
        yield from table.column_or_constraint(item)
    for parent in listed(at(rest, find(rest, "INHERITS") + 1).inner):
        yield from table.on("inheritance", at(parent, 0))


class _Table:
    def __init__(self, node: str, effects: Effects) -> None:
        self.node = node
        self.effects = effects

    def on(self, relation: Relation, target: Term) -> Iterator[Definition]:
        if node := self.effects.node(target.parts):
            yield Definition("depend", self.node, "table", relation=relation, target=node)

    def action(self, terms: Sequence[Term]) -> Iterator[Definition]:
        """One of the actions of an ALTER TABLE, which commas separate."""
        first, second = at(terms, 0).word, at(terms, 1).word
        if first in ("ATTACH", "DETACH") and (partition := self.effects.node(at(terms, 2).parts)):
            action = Definition("depend", partition, "table", relation="partition", target=self.node)
            yield action if first == "ATTACH" else replace(action, action="detach")
        elif first == "INHERIT":
            yield from self.on("inheritance", at(terms, 1))
        elif (first, second) == ("NO", "INHERIT"):
            yield from (replace(each, action="detach") for each in self.on("inheritance", at(terms, 2)))
        elif first == "DROP":
            yield from self.dropped(terms)
        elif first == "ALTER" and [each.word for each in terms[-2:]] == ["DROP", "DEFAULT"]:
            yield Definition("detach", self.node, "table", relation="default", columns=_named(terms, 0))
        else:
            # Oracle and MySQL may put several additions in parentheses.
            for item in listed(terms[1].inner) if second == GROUP else [terms]:
                yield from self.column_or_constraint(item)

    def dropped(self, terms: Sequence[Term]) -> Iterator[Definition]:
        what = at(terms, 1).word
        if what in ("CONSTRAINT", "FOREIGN"):
            for name in _named(terms, 2 if what == "CONSTRAINT" else 3):
                yield Definition("detach", self.node, "table", relation="foreign-key", name=name)
        elif what not in _NO_COLUMN and (column := _named(terms, 0)):
            yield Definition("detach", self.node, "table", columns=column)

    def column_or_constraint(self, terms: Sequence[Term]) -> Iterator[Definition]:
        name, columns = "", _named(terms, 0)
        for index, term in enumerate(terms):
            following = at(terms, index + 1)
            if term.word == "CONSTRAINT":
                name = "".join(following.parts) if following.word != "FOREIGN" else ""
            elif (term.word, following.word) == ("FOREIGN", "KEY"):
                columns = tuple(
                    each.parts[0] for each in at(terms, find(terms, GROUP, start=index)).inner if each.parts
                )
            elif term.word == "REFERENCES" and index:
                for key in self.on("foreign-key", following):
                    yield replace(key, name=name, columns=columns, on_delete=_on_delete(terms[index:]))
            elif term.word == "DEFAULT":
                call = following.inner or terms[index + 1 :]
                if at(call, 1).word == GROUP and (routine := self.effects.node(call[0].parts)):
                    yield Definition("depend", self.node, "table", relation="default", routine=routine, columns=columns)


def _named(terms: Sequence[Term], start: int) -> tuple[str, ...]:
    """The first name from `start` on, past words such as `ADD COLUMN IF NOT EXISTS`."""
    return at(terms, skip(terms, start, _BEFORE_NAME)).parts[-1:]


def _on_delete(terms: Sequence[Term]) -> str:
    action = " ".join(term.word.lower() for term in terms[find(terms, "DELETE") + 1 :][:2])
    return next((each for each in _ON_DELETE if action.startswith(each)), "")


def trigger_table(terms: Sequence[Term], header: Header, effects: Effects) -> str:
    """The table that a trigger or rule is on, if its CREATE or DROP says."""
    # A rule is `ON INSERT TO orders`.
    word = "TO" if at(terms, header.rest).word == "AS" else "ON"
    return effects.node(at(terms, find(terms, word, start=header.rest) + 1).parts) or ""


def trigger_function(terms: Sequence[Term], effects: Effects) -> str:
    """The routine in PostgreSQL's `EXECUTE FUNCTION audit()`."""
    index = find(terms, "EXECUTE")
    is_call = at(terms, index + 1).word in ("FUNCTION", "PROCEDURE")
    return (is_call and effects.node(at(terms, index + 2).parts)) or ""


def with_body_dependencies(statements: list[Statement]) -> list[Statement]:
    """Makes each view, routine and trigger depend on the tables that its body uses."""
    owners: dict[str, Definition] = {}
    result = []
    for statement in statements:
        for each in statement.definitions:
            if each.action == "create" and each.kind in ("view", "routine", "trigger"):
                owners[each.resource] = each
        if owner := owners.get(f"db:{statement.within}"):
            tables = dict.fromkeys(each.resource for each in statement.accesses if each.resource.startswith("db:"))
            added = [_depends(owner, table) for table in tables if table != owner.resource or owner.kind != "view"]
            if owner.kind == "view":
                added += [replace(_depends(owner, ""), routine=f"db:{name}") for name in statement.calls]
            statement = replace(statement, definitions=(*statement.definitions, *added))
        result.append(statement)
    return result


def trigger_dependency(trigger: Definition) -> Definition:
    """A trigger's dependencies are those of the table that it is on. `trigger` is its creation."""
    return Definition("depend", trigger.target, "table", relation="trigger", name=trigger.resource.removeprefix("db:"))


def _depends(owner: Definition, table: str) -> Definition:
    if owner.kind == "trigger" and owner.target:
        return replace(trigger_dependency(owner), target=table)
    relation: Relation = "view" if owner.kind == "view" else "routine"
    return Definition("depend", owner.resource, owner.kind, relation=relation, target=table)
