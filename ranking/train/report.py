"""Makes the ablation table and the calibration plot of docs/accuracy.md.

Usage: report.py ablation WORK
       report.py calibration PLOT.png LABEL=OUTCOMES...

WORK is refit.py's. OUTCOMES is what `patchtrace eval --json` printed.
"""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import features
import refit
import tables
import trees

EDGES = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)


def ablation(table: tables.Table) -> str:
    """Fits the second pass without each group of features, and judges it on held-out folds."""
    variants = ("text", "full", "undated")
    lines = ["| Without | " + " | ".join(variants) + " |", "|---" * (1 + len(variants)) + "|"]
    for group in ("nothing", *sorted({features.named(name).group for name in table.names})):
        kept = table.columns({name for name in table.names if features.named(name).group != group}.__contains__)
        reciprocal, weights = 1 / trees.places(kept, trees.held_out(kept, trees.SETTINGS["best"])), kept.weights()
        asked = np.array([q.variant for q in kept.queries])
        cells = [f"{np.average(reciprocal[asked == v], weights=weights[asked == v]):.3f}" for v in variants]
        lines.append(f"| {group} | " + " | ".join(cells) + " |")
    return "\n".join(lines)


def reliability(outcomes: Path) -> list[tuple[float, float, int]]:
    """For each band of confidence: its mean, the share that is right, and the number of cases."""
    cases = [c for c in map(json.loads, outcomes.read_text(encoding="utf-8").splitlines()) if "id" in c]
    confidence, right = np.array([c["confidence"] for c in cases]), np.array([c["first"] for c in cases])
    band = np.digitize(confidence, EDGES)
    return [(confidence[band == b].mean(), right[band == b].mean(), int((band == b).sum())) for b in np.unique(band)]


def calibration(plot: Path, outcomes: dict[str, Path]) -> None:
    figure = Figure(figsize=(5.4, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7", linestyle=":")
    axes.axvline(0.9, color="0.85")
    for label, path in outcomes.items():
        stated, right, cases = zip(*reliability(path), strict=True)
        axes.plot(stated, right, label=label)
        axes.scatter(stated, right, s=cases)
    axes.set(xlabel="Confidence of the first candidate", ylabel="Share that is a labelled fix")
    axes.legend(title="Area shows the number of cases")
    figure.savefig(plot, dpi=110)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["ablation", work]:
            print(ablation(tables.load([Path(work) / f"best{k}" for k in range(refit.FOLDS)], "best")))
        case ["calibration", plot, *pairs]:
            calibration(Path(plot), {label: Path(path) for label, path in (p.split("=", 1) for p in pairs)})
        case _:
            sys.exit(__doc__)
