"""Sparing long chains of imports a cost of Python's call stack.

Python keeps its calls in blocks of 16 kB, and maps a new block for every call that crosses the end of one. Deep in a
chain of imports that happened 20,000 times, which was a fifth of the time to a first result.
"""

from collections.abc import Callable
from typing import TypeVar

_SLOTS = 70_000  # Python rounds a block up to a power of two, which leaves nearly as many again free

Function = TypeVar("Function", bound=Callable[..., object])


def with_large_stack(function: Function) -> Function:
    """Decorate a function so that it gets one large block, which also holds all the calls that it makes."""
    function.__code__ = function.__code__.replace(co_stacksize=_SLOTS)
    return function
