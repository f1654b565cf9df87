"""The order of frames that are known by their names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from natsort import index_natsorted, ns

_NUMBER = re.compile(r"(\d+)(?:\.(\d+)(?!\.?\d))?")  # in 12.30.5, only the last point can be a decimal point
_DENSE = 0.8  # the share of its values that a counter is expected to take


def natural_order(names: Sequence[str]) -> list[int]:
    """Indices that sort the names with every run of digits read as a whole number: f1, F2, f10."""
    return list(index_natsorted(names, alg=ns.IGNORECASE))


def frame_order(names: Sequence[str]) -> list[int]:
    """Like `natural_order`, but decimals are sorted by their value: 7.25, 7.5, 8."""
    fractions: defaultdict[int, set[str]] = defaultdict(set)  # by the number's place in its name
    for name in names:
        for place, (_, fraction) in enumerate(_NUMBER.findall(name)):
            if fraction:
                fractions[place].add(fraction)
    widths = {place: max(map(len, found)) for place, found in fractions.items() if not _is_counter(found)}

    def without_points(name: str) -> str:
        places = count()

        def whole(number: re.Match[str]) -> str:
            width = widths.get(next(places))
            return number[1] + (number[2] or "").ljust(width, "0") if width else number[0]

        return _NUMBER.sub(whole, name)

    return natural_order([without_points(name) for name in names] if widths else names)


def _is_counter(fractions: set[str]) -> bool:
    """Whether the digits after the point count up, as in take1.9, take1.10, take1.11."""
    if len(set(map(len, fractions))) == 1:
        return False  # both readings give one order
    if any(fraction.endswith("0") and int(fraction) for fraction in fractions):
        return True  # decimals differ in length only because they drop such zeros
    values = set(map(int, fractions))
    return len(values) == len(fractions) and len(values) >= _DENSE * (max(values) - min(values) + 1)
