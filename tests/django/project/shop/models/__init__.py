from .goods import Book, Comment, Maker, Product, Tag
from .sales import Line, Order, Rush

__all__ = ["Book", "Comment", "Line", "Maker", "Order", "Product", "Rush", "Tag"]
