#!/usr/bin/env python3
"""Draws the results of `seamoon-bench --json` against the roofline of the measured peaks."""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

GIGA = 1e9
COLOURS = {"fp32": "#0072b2", "bf16": "#d55e00"}
# Where a point's number may go, in typographic points from it, nearest first.
LABEL_OFFSETS = [
    (x * distance, y * distance)
    for distance in (9, 18, 27, 36, 45)
    for x, y in ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1))
]
LABEL_CLEARANCE = (8.5, 7.0)


@dataclass
class Point:
    name: str
    precision: str
    intensity: float  # FLOP per byte
    rate: float  # GFLOP/s
    library_rate: float | None


def read_points(report: dict[str, Any]) -> list[Point]:
    """Work without arithmetic or traffic has no place on logarithmic axes, and is left out."""
    return [
        Point(
            result["name"],
            result["precision"],
            result["flops"] / result["bytes"],
            result["flops"] / result["seconds"] / GIGA,
            result["flops"] / seconds / GIGA
            if (seconds := result.get("library_seconds"))
            else None,
        )
        for result in report["results"]
        if result.get("flops") and result.get("bytes")
    ]


def colour(precision: str) -> str:
    return COLOURS.get(precision, "black")


def draw_roofs(axes: Axes, peaks: dict[str, Any], points: list[Point]) -> None:
    bandwidth = peaks["bytes_per_second"] / GIGA
    roofs = {precision: flops / GIGA for precision, flops in peaks["flops"].items() if flops}
    intensities = [point.intensity for point in points]
    intensities += [roof / bandwidth for roof in roofs.values()]
    left, right = min(intensities) / 2, max(intensities) * 2
    axes.set_xlim(left, right)
    for precision, roof in roofs.items():
        label = f"{precision} peak: {roof:,.0f} GFLOP/s"
        axes.plot([roof / bandwidth, right], [roof, roof], color=colour(precision), label=label)
    slope = [left, max(roofs.values()) / bandwidth]
    label = f"memory: {bandwidth:,.0f} GB/s"
    axes.plot(slope, [x * bandwidth for x in slope], color="grey", label=label)


def draw_points(axes: Axes, points: list[Point]) -> None:
    for point in points:
        ink = colour(point.precision)
        axes.plot(point.intensity, point.rate, "o", color=ink, markersize=5, zorder=3)
        if point.library_rate:
            rates = [point.rate, point.library_rate]
            axes.plot([point.intensity] * 2, rates, ":x", color=ink, markevery=[1], alpha=0.4, ms=4)
    if any(point.library_rate for point in points):
        axes.plot([], [], ":x", color="grey", label="the library, on the same work")


def number_points(axes: Axes, points: list[Point]) -> None:
    """Puts each number at the nearest place that no point or other number takes."""
    axes.figure.draw_without_rendering()  # Settles the limits, and so the positions.
    pixels = axes.transData.transform([(point.intensity, point.rate) for point in points])
    positions = (pixels * 72 / axes.figure.dpi).tolist()
    taken = list(positions)

    def is_free(x: float, y: float) -> bool:
        width, height = LABEL_CLEARANCE
        return all(abs(x - u) > width or abs(y - v) > height for u, v in taken)

    for number, (point, (x, y)) in enumerate(zip(points, positions, strict=True), start=1):
        free = ((dx, dy) for dx, dy in LABEL_OFFSETS if is_free(x + dx, y + dy))
        dx, dy = next(free, LABEL_OFFSETS[-1])
        taken.append([x + dx, y + dy])
        axes.annotate(
            str(number),
            (point.intensity, point.rate),
            xytext=(dx, dy),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=7,
            arrowprops={"arrowstyle": "-", "linewidth": 0.4, "shrinkA": 0},
            bbox={"pad": 0, "visible": False},
        )


def draw_key(axes: Axes, points: list[Point]) -> None:
    axes.axis("off")
    lines = max(len(points), 30)
    axes.set_ylim(lines, 0)
    font = {"fontsize": min(9, 380 / lines), "va": "center"}
    axes.text(1, 0, "GFLOP/s", ha="right", **font)
    for number, point in enumerate(points, start=1):
        style = font | {"color": colour(point.precision)}
        axes.text(0.04, number, str(number), ha="right", **style)
        axes.text(0.07, number, f"{point.name}, {point.precision}", **style)
        axes.text(1, number, f"{point.rate:,.1f}", ha="right", **style)


def draw(report: dict[str, Any]) -> Figure:
    points = read_points(report)
    if not points:
        raise ValueError("no result has both flops and bytes")
    figure = Figure(figsize=(13, 7.5), dpi=130, layout="constrained")
    axes, key = figure.subplots(1, 2, width_ratios=(2, 1))
    axes.set(title=report["device"], xlabel="FLOP per byte", ylabel="GFLOP/s")
    axes.loglog()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.2)
    draw_roofs(axes, report["peaks"], points)
    draw_points(axes, points)
    axes.legend(loc="lower right")
    draw_key(key, points)
    number_points(axes, points)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, metavar="FILE.json")
    parser.add_argument("-o", "--output", type=Path, default="roofline.png")
    args = parser.parse_args()
    try:
        draw(json.loads(args.report.read_text())).savefig(args.output)
    except KeyError as error:
        sys.exit(f"error: {args.report} lacks {error}: it must come from seamoon-bench --json")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {args.report}: {error}")


if __name__ == "__main__":
    main()
