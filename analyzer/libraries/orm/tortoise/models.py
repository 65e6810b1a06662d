"""Which classes are Tortoise's models, and their tables, fields and relations."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from analyzer.evaluate.domain.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import Arguments, Class, Const, External, Value, arguments, literal
from analyzer.libraries.orm.active.catalog import ActiveCatalog, ActiveRelations, on_delete, own_option
from analyzer.libraries.orm.core.model import Field, Model
from analyzer.libraries.orm.core.reading import first_string, given, is_false, is_true, last_name
from analyzer.syntax import nodes
from analyzer.syntax.reading import walk

_NAMING = "table_name_generator"
_NO_REVERSE = "+"
_FORWARD_KEY, _BACKWARD_KEY = "forward_key=", "backward_key="
"""The traits of a many-to-many field that name the columns of its table."""


class Catalog(ActiveCatalog):
    packages = ("tortoise", "aerich")
    table_options = ("table",)

    def _is_model_base(self, base: Value) -> bool:
        return type(base) is External and base.name in ("tortoise.Model", "tortoise.models.Model")

    def _is_abstract(self, cls: ClassInfo) -> bool:
        return is_true(own_option(cls, "abstract"))

    def _default_table(self, cls: ClassInfo) -> Value:
        if self._naming is None:
            return Const(cls.name.lower())
        module, expression = self._naming
        frame = self.world.scratch(module)
        return frame.call(frame.evaluate(expression), arguments([Class(cls)]))

    @cached_property
    def _naming(self) -> tuple[ModuleInfo, nodes.Expr] | None:
        """The `table_name_generator` of `Tortoise.init`, read from the syntax: the call comes after the models."""
        for module in self.world.modules():
            is_there = module.node and _NAMING.encode() in (self.world.tree.read(module.path) or b"")
            for node in walk([module.node] if is_there and module.node else []):
                if type(node) is nodes.Keyword and node.name == _NAMING and type(node.value) is not nodes.Literal:
                    return module, node.value
        return None

    def _schema(self, cls: ClassInfo) -> Value | None:
        return own_option(cls, "schema")

    def _field_owners(self, cls: ClassInfo) -> Iterable[ClassInfo]:
        return reversed(cls.mro)

    def _read_field(self, class_name: str, declared: Arguments) -> Field:
        field = Field(
            "column",
            db_column=given(declared.get(None, "source_field")),
            null=is_true(declared.get(None, "null")),
            primary_key=is_true(declared.get(None, "primary_key", "pk")),
            unique=is_true(declared.get(None, "unique")),
        )
        is_many = class_name.startswith("ManyToMany")
        if not is_many and not class_name.startswith(("ForeignKey", "OneToOne")):
            return field
        reverse = declared.get(4 if is_many else 1, "related_name")
        action = declared.get(5 if is_many else 2, "on_delete")
        field = replace(
            field,
            kind="key" if class_name.startswith("ForeignKey") else "one",
            target=declared.get(0, "model_name", "to"),
            related_name=_NO_REVERSE if is_false(reverse) else first_string(reverse),
            traits=on_delete(last_name(action.name) if type(action) is External else literal(action) or "cascade"),
        )
        if not is_many:
            return field
        keys = {_FORWARD_KEY: declared.get(2, "forward_key"), _BACKWARD_KEY: declared.get(3, "backward_key")}
        traits = field.traits | {prefix + name for prefix, value in keys.items() if (name := literal(value))}
        return replace(field, kind="many", db_table=given(declared.get(1, "through")), traits=traits)

    def link_table(self, owner: Model, name: str, field: Field) -> Model:
        target = self.target(owner, name, field)
        table = field.db_table or concat([self.bare_table(owner), "_", self.bare_table(target)])
        forward = _trait(field, _FORWARD_KEY) or f"{target.name.lower()}_id"
        own = literal(self.bare_table(owner))
        backward = _trait(field, _BACKWARD_KEY) or (f"{own}_rel_id" if forward == f"{own}_id" else f"{own}_id")
        keys = {
            column.removesuffix("_id"): Field(
                "key", self.as_value(side), db_column=Const(column), traits=field.traits, place=field.place
            )
            for column, side in ((backward, owner), (forward, target))
        }
        return self.link_between(f"{owner.key}.{name}", self.in_schema(owner.cls, table), keys)

    def _has_primary_key(self, model: Model) -> bool:
        """A link table has no `id`."""
        return model.cls is None or super()._has_primary_key(model)


class Relations(ActiveRelations):
    catalog: Catalog

    def _reverse_names(self, owner: Model, field: Field) -> tuple[str, str]:
        name = field.related_name or f"{literal(self.catalog.bare_table(owner))}s"
        return "" if name == _NO_REVERSE else name, ""


def _trait(field: Field, prefix: str) -> str:
    return next((each.removeprefix(prefix) for each in field.traits if each.startswith(prefix)), "")
