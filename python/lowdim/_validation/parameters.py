"""Checks of single parameters, whose errors name the parameter, its value and what is allowed."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np
from sklearn.utils import check_random_state

LARGEST_INTEGER = 2**31 - 1


def _is_one_of(value: object, choices: Sequence[object]) -> bool:
    if isinstance(value, np.bool_):
        value = bool(value)
    return any(isinstance(value, type(choice)) and value == choice for choice in choices)


def _refuse(name: str, value: object, allowed: Sequence[str]) -> NoReturn:
    listed = " or ".join(filter(None, [", ".join(allowed[:-1]), allowed[-1]]))
    raise ValueError(f"{name} must be {listed}, got {value!r}.")


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    """Require one of `choices`."""
    if not _is_one_of(value, choices):
        _refuse(name, value, [repr(choice) for choice in choices])


def check_integer(
    name: str, value: Any, low: int, high: int = LARGEST_INTEGER, *, also: Sequence[object] = ()
) -> None:
    """Require an integer in [low, high], or one of `also`."""
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if not (_is_one_of(value, also) or (is_integer and low <= value <= high)):
        _refuse(name, value, [f"an integer from {low} to {high:,}", *map(repr, also)])


def check_real(
    name: str,
    value: Any,
    low: float,
    high: float = math.inf,
    *,
    above_low: bool = False,
    also: Sequence[object] = (),
) -> None:
    """Require a finite number in [low, high], without `low` if `above_low`, or one of `also`."""
    if _is_one_of(value, also):
        return
    is_real = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (is_real and low <= value <= high) or (above_low and value == low):
        bounds = f"above {low:g}" if above_low else f"of at least {low:g}"
        if high < math.inf:
            bounds += f" and at most {high:g}"
        _refuse(name, value, [f"a number {bounds}", *map(repr, also)])


def draw_seed(random_state: Any) -> int:
    """A seed for the core, from a `random_state` as scikit-learn takes it."""
    try:
        generator = check_random_state(random_state)
    except (TypeError, ValueError):  # Older releases of scikit-learn fail to word it for a tuple.
        _refuse("random_state", random_state, ["an integer below 2**32", "a RandomState", "None"])
    return int(generator.randint(LARGEST_INTEGER))
