"""What `playhouse.shortcuts.model_to_dict` loads while it serialises a row."""

from collections.abc import Iterator

from analyzer.evaluate.domain.values import Arguments, Const, Handle, Value, literal
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.reading import given, is_false, is_true, leaves
from analyzer.libraries.orm.peewee.models import Relations


def serialised(relations: Relations, model: Model, options: Arguments) -> Iterator[Relation]:
    """The relations that it follows: every foreign key in turn, and back references and many-to-many if asked to."""
    limit = options.get(None, "max_depth")
    depth = limit.value if type(limit) is Const and type(limit.value) is int else None
    if is_false(options.get(1, "recurse")) or depth == 0:
        return
    wanted = {
        "owner": True,
        "target": is_true(options.get(2, "backrefs")),
        "link": is_true(options.get(None, "manytomany")),
    }
    only, excluded = given(options.get(3, "only")), _fields(options.get(4, "exclude"))
    reached = [(model, 1)]
    for current, level in reached:
        for relation in relations.of(current):
            field = relation.owner.key, relation.name
            is_left_out = field in excluded or (only is not None and field not in _fields(only))
            if relation.name and wanted[relation.key_in] and not is_left_out and not relation.target.abstract:
                yield relation
                if level != depth and all(relation.target is not each for each, _ in reached):
                    reached.append((relation.target, level + 1))


def _fields(listed: Value | None) -> set[tuple[str | None, str | None]]:
    return {(literal(each.get("owner")), literal(each.get("name"))) for each in leaves(listed) if type(each) is Handle}
