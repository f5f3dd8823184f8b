"""The SVG plot of wrong against placed reads, with a point for each MAPQ threshold."""
import math
from html import escape
from typing import Iterator, NamedTuple

WIDTH, HEIGHT = 720, 440
LEFT, RIGHT, TOP, BOTTOM = 70, 690, 50, 380
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#666666")  # told apart by colour-blind readers too
MARKED_MAPQS = (10, 30, 60)


class Point(NamedTuple):
    """The reads with this MAPQ or more."""

    mapq: int
    placed_percent: float
    wrong_per_million: float


class Axes(NamedTuple):
    """x counts wrong reads in decades from 1 a million, and a point with fewer lies on the left edge."""

    decades: int
    low: int
    high: int

    def x(self, wrong_per_million: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * math.log10(max(wrong_per_million, 1)) / self.decades, 1)

    def y(self, percent: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (percent - self.low) / (self.high - self.low), 1)


def text(x: float, y: float, words: object, attributes: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:g}" y="{y:g}" {attributes}>{escape(str(words))}</text>'


def draw_axes(axes: Axes) -> Iterator[str]:
    for wrong in (10 ** decade for decade in range(axes.decades + 1)):
        yield f'<path d="M{axes.x(wrong)} {TOP}V{BOTTOM}" stroke="#ddd"/>'
        yield text(axes.x(wrong), BOTTOM + 18, f"{wrong:,}" if wrong > 1 else "1 or fewer")
    for percent in range(axes.low, axes.high + 1, (axes.high - axes.low) // 10 + 1):
        yield f'<path d="M{LEFT} {axes.y(percent)}H{RIGHT}" stroke="#ddd"/>'
        yield text(LEFT - 8, axes.y(percent) + 4, percent, 'text-anchor="end"')
    yield text((LEFT + RIGHT) / 2, BOTTOM + 44, "Wrong reads in a million of those placed")
    yield text(-(TOP + BOTTOM) / 2, 24, "Reads placed at a MAPQ or above, %",
               'text-anchor="middle" transform="rotate(-90)"')


def draw_curve(axes: Axes, curve: list[Point], colour: str) -> Iterator[str]:
    corners = " ".join(f"{axes.x(point.wrong_per_million)},{axes.y(point.placed_percent)}" for point in curve)
    yield f'<polyline points="{corners}" fill="none" stroke="{colour}" stroke-width="2"/>'
    for mapq in MARKED_MAPQS:
        point = next((point for point in curve if point.mapq >= mapq), None)
        if point:
            x, y = axes.x(point.wrong_per_million), axes.y(point.placed_percent)
            yield f'<circle cx="{x}" cy="{y}" r="3.5" fill="{colour}"/>'
            yield text(x + 6, y + 12, mapq, f'fill="{colour}" font-size="10"')


def draw(title: str, curves: dict[str, list[Point]]) -> str:
    """Each curve is in rising order of MAPQ. The first curve is drawn on top."""
    points = [point for curve in curves.values() for point in curve]
    placed = [point.placed_percent for point in points]
    decades = math.ceil(math.log10(max(10, *(point.wrong_per_million for point in points))))
    axes = Axes(decades, math.floor(min(placed)), math.floor(max(placed)) + 1)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
             f'height="{HEIGHT}" font-family="sans-serif" font-size="13">',
             f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
             text(WIDTH / 2, 28, f"{title}. Up and left is better; the numbers are MAPQs."), *draw_axes(axes)]
    for number, ((name, curve), colour) in reversed([*enumerate(zip(curves.items(), COLOURS))]):
        parts += draw_curve(axes, curve, colour)
        legend_y = BOTTOM - 20 * (len(curves) - number)
        parts.append(text(RIGHT - 110, legend_y, name, f'fill="{colour}" font-weight="bold"'))
    return "\n".join([*parts, "</svg>\n"])
