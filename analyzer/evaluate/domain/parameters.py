"""Sets of the running function's parameters.

A set is an integer with one bit for each parameter, since every value carries one and most operations join two. In a
closure, the low bits stand for the parameters of the functions around it, and its own start at an offset.

    def outer(a, b):        # a is 0b001 and b is 0b010
        def inner(c):       # the offset is 2, so c is 0b100
            return b + c    # depends on 0b110
"""

from typing import TypeAlias

ParamSet: TypeAlias = int
"""`|` is the union and `&` the intersection. The empty set is false."""

NO_PARAMETERS: ParamSet = 0
ALL_PARAMETERS: ParamSet = -1
FIRST_PARAMETER: ParamSet = 1
"""In a method, `self`."""


def parameter_at(position: int) -> ParamSet:
    return 1 << position


def parameters_from(position: int) -> ParamSet:
    return -1 << position


def parameters_before(position: int) -> ParamSet:
    return (1 << position) - 1


def first_free_position(used: ParamSet) -> int:
    return used.bit_length()
