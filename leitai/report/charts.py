"""The geometry of a line chart, and a choice of examples."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

WIDTH, HEIGHT, MOST_POINTS = 260, 150, 200
Item = TypeVar("Item")


class Chart(NamedTuple):
    title: str
    across: str
    points: str
    dots: list[tuple[float, float]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def line_chart(
    title: str, across: str, points: np.ndarray, dots: Iterable[Sequence[float]] = (), percentages: bool = False
) -> Chart:
    """`points` are (n, 2). Many are drawn as the means of their neighbours."""
    points = np.stack([part.mean(axis=0) for part in np.array_split(points, min(len(points), MOST_POINTS))])
    x_ticks, y_ticks = (_ticks(*((0, 100) if percentages else (min(axis), max(axis)))) for axis in points.T)

    def placed(x: float, y: float) -> tuple[float, float]:
        right = np.interp(x, x_ticks[[0, -1]], (0, WIDTH))
        return round(float(right), 1), round(float(np.interp(y, y_ticks[[0, -1]], (HEIGHT, 0))), 1)

    return Chart(
        title,
        across,
        " ".join("{},{}".format(*placed(*point)) for point in points),
        [placed(*dot) for dot in dots],
        [(placed(tick, 0)[0], f"{tick:,.7g}") for tick in x_ticks],
        [(placed(0, tick)[1], f"{tick:.4g}") for tick in y_ticks],
    )


def _ticks(low: float, high: float) -> np.ndarray:
    """About four round numbers that enclose the range."""
    rough = (high - low or abs(high) or 1) / 4
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * unit for factor in (1, 2, 2.5, 5, 10) if factor * unit >= rough)
    first = math.floor(low / step)
    return step * np.arange(first, max(math.ceil(high / step), first + 1) + 1)


def spread(ranked: Sequence[Item], count: int) -> list[Item]:
    """The first, the last and some evenly between, which show a system more fairly than its worst cases do."""
    return [ranked[place] for place in np.linspace(0, len(ranked) - 1, min(count, len(ranked))).round().astype(int)]
