"""Results as rows of figures with confidence intervals, and as CSV files and plots."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homesvc.dialogue.evidence import Array
from homesvc.simulation.dialogues import Results

Row = Mapping[str, str | float]

TITLES = {
    "success": "success %",
    "words": "words",
    "reward": "reward",
    "lost": "reward lost",
    "accuracy": "joint accuracy %",
    "slot_accuracy": "slot accuracy %",
    "l2": "L2",
    "error": "word error %",
    "nce": "NCE",
}
_Z_95 = 1.96


class Measure(NamedTuple):
    """One run of one system. Each figure has an entry for each task or take."""

    system: str
    at: str | float
    figures: Mapping[str, Array]


def outcomes(results: Results) -> dict[str, Array]:
    return {
        "success": 100 * results.success,
        "words": results.words,
        "reward": results.reward,
        "lost": results.lost,
    }


def means(figures: Mapping[str, Array]) -> dict[str, float]:
    """Each with half the width of its 95% interval."""
    row: dict[str, float] = {}
    for name, values in figures.items():
        row[name] = float(values.mean())
        row[f"{name}_interval"] = _Z_95 * float(values.std()) / len(values) ** 0.5
    return row


def summarise(results: Results) -> dict[str, float]:
    slow = 1000 * float(np.quantile(results.seconds, 0.99))
    return {"tasks": len(results.success), **means(outcomes(results)), "decision_ms": slow}


def pool(measures: Iterable[Measure], axis: str) -> list[Row]:
    """A row for each system at each place on the axis, with all its runs together."""
    runs: dict[tuple[str, str | float], list[Mapping[str, Array]]] = defaultdict(list)
    for system, at, figures in measures:
        runs[system, at].append(figures)
    return [
        {axis: at, "system": system}
        | means({name: np.concatenate([run[name] for run in some]) for name in some[0]})
        for (system, at), some in runs.items()
    ]


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)


def _cell(value: str | float) -> str | float:
    if isinstance(value, str):
        # A spreadsheet would run a folder's name that starts like a formula.
        return f"'{value}" if value.startswith(("=", "+", "-", "@")) else value
    return round(value, 4)


def plot(path: Path, rows: Sequence[Row], axis: str, columns: Sequence[str]) -> None:
    """A panel for each column. Numbers on the axis are joined by lines, and names are not."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.4 * len(columns), 4.6), layout="constrained")
    systems = list(dict.fromkeys(row["system"] for row in rows))
    named = isinstance(rows[0][axis], str)
    ticks = list(dict.fromkeys(row[axis] for row in rows))
    ticks = ticks if named else sorted(ticks)
    for axes, column in zip(figure.subplots(1, len(columns)), columns, strict=True):
        for number, system in enumerate(systems):
            own = [row for row in rows if row["system"] == system]
            aside = 0.5 * ((number + 0.5) / len(systems) - 0.5) * (1 if named else 0.3)
            axes.errorbar(
                [ticks.index(row[axis]) + aside for row in own],
                [row[column] for row in own],
                [row[f"{column}_interval"] for row in own],
                label=system,
                marker="os^Dv"[number % 5],
                linestyle="" if named else "-",
                capsize=2,
            )
        axes.set(title=TITLES[column], xlabel=axis)
        axes.set_xticks(range(len(ticks)), ticks, rotation=25 * named)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=120)
