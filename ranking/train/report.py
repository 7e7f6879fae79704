"""Makes the tables and the calibration plot of docs/accuracy.md.

Usage: report.py folds WORK
       report.py ablation WORK [GROUP...]
       report.py languages OUTCOMES
       report.py calibration PLOT.png LABEL=OUTCOMES...

WORK is refit.py's. OUTCOMES is what `patchtrace eval --json` printed.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.special import expit

import features
import folds
import order
import tables
import trees

EDGES = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
FOUND = 0.9
# A smaller model than the shipped one, since the ablation fits it four times for each group.
ABLATED = trees.SETTINGS["best"] | {"objective": "lambdarank", "num_iterations": 100, "learning_rate": 0.15}


@dataclass(frozen=True)
class Answer:
    """A case's first candidate, and the row of a report in which it counts."""

    row: str
    right: bool
    confidence: float


def markdown(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def summary(heading: str, answers: Iterable[Answer]) -> str:
    by_row = defaultdict(list)
    for answer in answers:
        by_row[answer.row].append(answer)
    rows = []
    for row, listed in sorted(by_row.items()):
        right = np.array([a.right for a in listed])
        found = np.array([a.confidence >= FOUND for a in listed])
        precision = f"{right[found].mean():.3f}" if found.any() else ""
        rows.append([row, str(len(listed)), f"{right.mean():.3f}", f"{found.mean():.3f}", precision])
    return markdown([heading, "Cases", "First", "Confident", "Precision"], rows)


def load(work: Path, name: str) -> tables.Table:
    return tables.load(folds.folders(work, "best"), name)


def held_out_folds(work: Path) -> str:
    """Judges each case by the models that were fitted without its fold: by condition, and by language."""
    models = folds.folders(work, "model")
    groups = load(work, "best")
    scores = trees.saved_scores(groups, [model / "best.txt" for model in models])
    firsts = order.first_candidates(groups, scores, load(work, "best-confidence"))
    chances = expit(trees.saved_scores(firsts, [model / "best-confidence.txt" for model in models]))
    by_condition = []
    by_case = {}  # a case's full variant comes after its text, and takes its place
    for q, chance in zip(firsts.queries, chances, strict=True):
        by_condition.append(Answer(q.variant, bool(q.labels.any()), chance))
        if q.variant in ("text", "full"):
            by_case[q.case] = Answer(q.language, bool(q.labels.any()), chance)
    return summary("Condition", by_condition) + "\n\n" + summary("Language", by_case.values())


def ablation(table: tables.Table, groups: list[str]) -> str:
    """Fits the second pass without each group of features, and says how often a fix leads on held-out folds."""
    table = table.where(lambda q: q.variant in ("text", "full"))
    columns = {
        "text": np.array([q.variant == "text" for q in table.queries]),
        "full": np.array([q.variant == "full" for q in table.queries]),
        "C and C++": np.array([q.language == "C, C++" for q in table.queries]),
        "PHP": np.array([q.language == "PHP" for q in table.queries]),
    }
    rows = []
    for group in ("nothing", *(groups or sorted({features.named(name).group for name in table.names}))):
        kept = table.columns({name for name in table.names if features.named(name).group != group}.__contains__)
        first = trees.places(kept, trees.held_out(kept, ABLATED)) == 1
        rows.append([group, *(f"{first[chosen].mean():.3f}" for chosen in columns.values())])
    return markdown(["Without", *columns], rows)


def read_outcomes(path: Path) -> list[dict[str, Any]]:
    return [c for c in map(json.loads, path.read_text(encoding="utf-8").splitlines()) if "id" in c]


def languages(outcomes: Path) -> str:
    return summary("Language", (Answer(c["language"], c["first"], c["confidence"]) for c in read_outcomes(outcomes)))


def reliability(outcomes: Path) -> list[tuple[float, float, int]]:
    """For each band of confidence: its mean, the share that is right, and the number of cases."""
    cases = read_outcomes(outcomes)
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
        case ["folds", work]:
            print(held_out_folds(Path(work)))
        case ["ablation", work, *groups]:
            print(ablation(load(Path(work), "best"), groups))
        case ["languages", outcomes]:
            print(languages(Path(outcomes)))
        case ["calibration", plot, *pairs]:
            calibration(Path(plot), {label: Path(path) for label, path in (p.split("=", 1) for p in pairs)})
        case _:
            sys.exit(__doc__)
