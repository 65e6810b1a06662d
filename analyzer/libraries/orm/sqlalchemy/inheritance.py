"""A row of a model may be one of any of its subclasses, each with further columns, relationships and tables."""

from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.sqlalchemy.models import Catalog, MappedClass


def subclasses(catalog: Catalog, model: Model) -> list[MappedClass]:
    """The models below one, other than those with a whole table of their own."""
    below = filter(None, map(catalog.model, model.cls.descendants() if model.cls else ()))
    return [each for each in below if model in each.ancestry]


def subclass_with(catalog: Catalog, model: Model, attribute: str) -> MappedClass | None:
    """The one subclass that maps an attribute which the model itself lacks."""
    if model.cls is None or not model.cls.subclasses or model.cls.member(attribute) is not None:
        return None
    found = [each for each in subclasses(catalog, model) if catalog.declaring(each, attribute) is each]
    return found[0] if len(found) == 1 else None
