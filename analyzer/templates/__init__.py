"""Reads Django's and Jinja's templates for what they take from their context. Knows no ORM, and runs no template."""

from analyzer.templates.chain import CALL, EACH, Chain, Handover
from analyzer.templates.loader import Syntax, Templates

__all__ = ["CALL", "EACH", "Chain", "Handover", "Syntax", "Templates"]
