"""Draws speed-ups over XLA:CPU as an SVG bar chart."""

import math
from collections.abc import Mapping
from html import escape

LEFT, WIDTH, TOP, ROW = 210, 520, 50, 22
COLOURS = {"mlir-hlo-plugins": "#1f6fb2", "IREE": "#b8b8b8"}


def draw(speedups: Mapping[str, Mapping[str, float]]) -> str:
    """`speedups[workload][back end]` is XLA's time over the back end's. The axis is logarithmic."""
    powers = [math.log2(ratio) for row in speedups.values() for ratio in row.values()]
    low, high = math.floor(min(*powers, -1)), math.ceil(max(*powers, 1))
    bottom = TOP + ROW * len(speedups)

    def x_of(ratio: float) -> float:
        return round(LEFT + WIDTH * (math.log2(ratio) - low) / (high - low), 1)

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = ['<rect width="100%" height="100%" fill="white"/>', text(10, 20, "Speed relative to XLA:CPU")]
    timed = {name: colour for name, colour in COLOURS.items() if any(name in row for row in speedups.values())}
    for i, (name, colour) in enumerate(timed.items()):
        parts.append(f'<rect x="{LEFT + 150 * i}" y="10" width="12" height="12" fill="{colour}"/>')
        parts.append(text(LEFT + 150 * i + 16, 20, name))
    for power in range(low, high + 1):
        x = x_of(2.0**power)
        parts.append(f'<path d="M{x} {TOP}V{bottom}" stroke="{"#e4e4e4" if power else "black"}"/>')
        parts.append(text(x, TOP - 6, f"{2**power}x" if power >= 0 else f"1/{2**-power}", "middle"))
    for row, (workload, ratios) in enumerate(speedups.items()):
        y = TOP + ROW * row
        parts.append(text(LEFT - 8, y + 15, workload, "end"))
        for i, (name, colour) in enumerate(COLOURS.items()):
            if name in ratios:
                start, end = sorted((x_of(1), x_of(ratios[name])))
                parts.append(f'<path d="M{start} {y + 7 + 8 * i}H{end}" stroke="{colour}" stroke-width="8"/>')
                if i == 0:
                    parts.append(text(end + 4, y + 12, f"{ratios[name]:.1f}x"))
    size = f'width="{LEFT + WIDTH + 50}" height="{bottom + 10}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *parts, "</svg>\n"])
