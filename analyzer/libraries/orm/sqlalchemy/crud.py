"""What the usual method names of repositories and active-record bases do to a model's table."""

import re
from typing import NamedTuple

from analyzer.evaluate.domain.values import Arguments, Class, Instance, Value, each_option, many, sequence
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.sqlalchemy import results
from analyzer.libraries.orm.sqlalchemy.handles import STORED
from analyzer.libraries.orm.sqlalchemy.statements import Statements
from analyzer.libraries.orm.sqlalchemy.unit_of_work import UnitOfWork


class _Verb(NamedTuple):
    name: re.Pattern[str]
    operations: tuple[str, ...]


_VERBS = [
    _Verb(re.compile(rf"(?:{start})(?:_\w+)?"), tuple(operations.split()))
    for start, operations in {
        "(?:get|find)_or_create": "SELECT INSERT",
        "update_or_create|create_or_update|get_or_upsert|upsert": "SELECT INSERT UPDATE",
        "get_and_update": "SELECT UPDATE",
        "add|create|insert": "INSERT",
        "update": "UPDATE",
        "delete|db_delete|destroy": "DELETE",
        "get|find|list|count|exists|all|first|one": "SELECT",
    }.items()
]
_GIVES_MANY = re.compile(r"(?:^|_)(?:many|multi|list|all)(?:_|$)")
_GIVES_PAIR = re.compile(r"(?:get|update)_or_(?:create|upsert)|get_and_update|\w+_and_count")
_GIVES_NO_ROWS = ("count", "exists")


def operations_of(method: str) -> tuple[str, ...]:
    return next((verb.operations for verb in _VERBS if verb.name.fullmatch(method)), ())


class Crud:
    def __init__(self, statements: Statements, work: UnitOfWork) -> None:
        self._statements = statements
        self._work = work

    def call(self, frame: Frame, model: Value, method: str, given: Arguments) -> Value | None:
        """Records a method such as `get_one` or `delete_many` by its name, and returns what it gives."""
        operations = operations_of(method)
        if not operations:
            return None
        has_rows = not method.startswith(_GIVES_NO_ROWS)
        row = self.perform(frame, model, operations, given, has_rows)
        found = many(row) if _GIVES_MANY.search(method) else row if has_rows else STORED
        return sequence([found, STORED]) if _GIVES_PAIR.fullmatch(method) else found

    def perform(
        self, frame: Frame, model: Value, operations: tuple[str, ...], given: Arguments, has_rows: bool = True
    ) -> Value:
        """Returns a row. A read also takes in the conditions, statements and loader options among the arguments."""
        row = each_option(model, lambda each: Instance(each.info, deps=each.deps) if type(each) is Class else STORED)
        for operation in operations:
            if operation == "SELECT":
                query = self._statements.refined_by(frame, self._statements.query_on(frame, model), given.values())
                row = results.first_column(self._statements.run(frame, query, has_rows))
            elif operation == "DELETE":
                self._work.delete(frame, model)
            else:
                self._work.apply(frame, operation, model)
        return row
