"""Derives the constants of the math functions. Needs mpmath.

python3 scripts/coefficients.py | rustfmt --edition 2024 > src/math/float/coefficients.rs
"""

# mypy: disable-error-code="import-untyped"
import struct
from collections.abc import Callable
from itertools import count

from mpmath import asin, atan, atanh, chebyfit, cos, erf, erfc, exp, floor, log, mp, mpf, pi, sin, sinh, sqrt, tanh

SINGLE, DOUBLE = 24, 53
Function = Callable[[mpf], mpf]
Numbers = Callable[[int], list[mpf]]

HEADER = """\
//! Written by `scripts/coefficients.py`. Polynomials list the highest power first.

#![allow(clippy::approx_constant)]

use super::table::Table;"""


def literal(number: mpf, precision: int) -> str:
    """A short decimal that rounds to the same float as `number`."""
    if precision == DOUBLE:
        return repr(float(number))
    packed = struct.pack("f", float(number))
    candidates = (float(f"{float(number):.{digits}g}") for digits in count(1))
    return repr(next(short for short in candidates if struct.pack("f", short) == packed))


def fit(function: Function, low: float, high: float, weight: float) -> Numbers:
    """The shortest Chebyshev fit whose error, times its `weight` in the result, is below half a unit."""

    def coefficients(precision: int) -> list[mpf]:
        # The ends are nudged so that no node falls on a removable singularity at zero.
        fits = (chebyfit(function, [low + mpf(2) ** -70, high], terms, error=True) for terms in count(2))
        return next(list(terms) for terms, error in fits if error * weight < mpf(2) ** -(precision + 1))

    return coefficients


def odd_tail(function: Function) -> Function:
    """P, where function(x) = x + x^3 P(x^2)."""
    return lambda z: (function(sqrt(z)) / sqrt(z) - 1) / z


def parts(number: mpf, short_parts: int, share: float) -> Numbers:
    """`number` as a sum. All parts but the last fill only a `share` of the significand, so products are exact."""

    def split(precision: int) -> list[mpf]:
        found: list[mpf] = []
        for _ in range(short_parts):
            found.append(mp.fsub(number, sum(found), prec=int(precision * share)))
        return [*found, number - sum(found)]

    return split


def scaled_erfc(u: mpf) -> mpf:
    t = u + mpf(1) / 2
    x = 2 / t - 2
    return erfc(x) * exp(x * x) / t


def print_table(name: str, meaning: str, numbers: Numbers) -> None:
    single, double = (", ".join(literal(n, precision) for n in numbers(precision)) for precision in (SINGLE, DOUBLE))
    print(f"\n/// {meaning}\npub const {name}: Table = Table {{ single: &[{single}], double: &[{double}] }};")


def print_two_over_pi(words: int) -> None:
    with mp.workprec(64 * words + 64):
        digits = [int(floor(2 / pi * mpf(2) ** (64 * (i + 1)))) % 2**64 for i in range(words)]
    print("\n/// The bits of `2 / pi` after the point, as many as the largest `double` needs.")
    print(f"pub const TWO_OVER_PI: [u64; {words}] = [{', '.join(f'{word:#018x}' for word in digits)}];")


def main() -> None:
    mp.prec = 400
    print(HEADER)
    polynomials = [
        ("EXP", "`exp(x) = 1 + x + x^2 P(x)`, within 0.35", fit(lambda x: (exp(x) - 1 - x) / x**2, -0.35, 0.35, 0.35)),
        # `pow` magnifies the error of its logarithm.
        ("ATANH", "`atanh(x) = x + x^3 P(x^2)`, within 0.172", fit(odd_tail(atanh), 0, 0.0296, 1)),
        ("SIN", "`sin(x) = x + x^3 P(x^2)`, within 0.787", fit(odd_tail(sin), 0, 0.62, 0.7)),
        ("COS", "`cos(x) = 1 + x^2 P(x^2)`, within 0.787", fit(lambda z: (cos(sqrt(z)) - 1) / z, 0, 0.62, 0.9)),
        ("ASIN", "`asin(x) = x + x^3 P(x^2)`, within 0.5", fit(odd_tail(asin), 0, 0.25, 0.25)),
        ("ATAN", "`atan(x) = x + x^3 P(x^2)`, within 1", fit(odd_tail(atan), 0, 1, 1)),
        ("SINH", "`sinh(x) = x + x^3 P(x^2)`, within 1", fit(odd_tail(sinh), 0, 1, 1)),
        ("TANH", "`tanh(x) = x + x^3 P(x^2)`, within 0.625", fit(odd_tail(tanh), 0, 0.390625, 0.45)),
        ("ERF", "`erf(x) = x P(x^2)`, within 1", fit(lambda z: erf(sqrt(z)) / sqrt(z), 0, 1, 1)),
        (
            "ERFC",
            "`erfc(x) = exp(-x^2) t P(t - 0.5)` for `t = 2 / (2 + x)`, from 0 to 28",
            fit(scaled_erfc, -0.44, 0.5, 1),
        ),
    ]
    for name, meaning, numbers in polynomials:
        print_table(name, meaning + ".", numbers)
    print_table("LN_2_PARTS", "`ln(2)` as a sum. The first part times any exponent is exact.", parts(log(2), 1, 0.67))
    print_table("LOG10_2_PARTS", "`log10(2)`, likewise.", parts(log(2, 10), 1, 0.67))
    print_table(
        "HALF_PI_PARTS", "`pi / 2` as a sum. All parts but the last have half a significand.", parts(pi / 2, 3, 0.5)
    )
    print_two_over_pi(19)


if __name__ == "__main__":
    main()
