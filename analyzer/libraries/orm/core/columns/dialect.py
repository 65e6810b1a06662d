"""What one ORM's own values mean for columns."""

from collections.abc import Iterable, Sequence

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model, Place
from analyzer.libraries.orm.core.orm import Orm


class Dialect:
    """Each method is asked about any value, and gives nothing for one that is not its ORM's."""

    has_lookups = True
    """Whether queries name fields by strings and keywords, as in `order_by("-date")`, and not as `Order.date`."""

    def __init__(self, orm: Orm) -> None:
        self.orm = orm

    def queried(self, value: Value) -> Sequence[Model]:
        """The models that a query's keywords may refer to, the likeliest first."""
        return ()

    def stands_for(self, value: Value) -> Model | None:
        """The model of a value that has its attributes, but is no scanned class or instance: an alias, for example."""
        catalog = self.orm.catalog
        return catalog.of_value(value) or catalog.of_row(value)

    def table(self, value: Value) -> Model | None:
        """The model of a table object, whose columns are the attributes of its `c`."""
        return None

    def lookups_in(self, value: Value) -> Sequence[str]:
        """The paths that an expression such as `Q` or `F` holds."""
        return ()

    def admin_pages(self) -> Iterable[tuple[ClassInfo | None, Model, Place]]:
        """Each model that is registered with an admin site, its admin class, and the registration."""
        return ()

    def template_variable(self, frame: Frame, name: str) -> Value | None:
        """A value that the framework gives every template."""
        return None
