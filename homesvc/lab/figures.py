"""Results as rows of figures with confidence intervals, and as CSV files."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from homesvc.simulation.dialogues import Results

Row = Mapping[str, str | float]

_Z_95 = 1.96


def summarise(results: Results) -> dict[str, float]:
    """Means, each with half the width of its 95% interval over the simulated tasks."""
    row: dict[str, float] = {"tasks": len(results.success)}
    columns = {
        "success": 100 * results.success,
        "words": results.words,
        "reward": results.reward,
        "lost": results.lost,
    }
    for name, values in columns.items():
        row[name] = float(values.mean())
        row[f"{name}_interval"] = _Z_95 * float(values.std()) / len(values) ** 0.5
    row["decision_ms"] = 1000 * float(np.quantile(results.seconds, 0.99))
    return row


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
