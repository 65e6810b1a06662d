from .goods import Book, Comment, Maker, Product, Tag
from .reviews import Branch, Outlet, Review
from .sales import Line, Order, Rush

__all__ = ["Book", "Branch", "Comment", "Line", "Maker", "Order", "Outlet", "Product", "Review", "Rush", "Tag"]
