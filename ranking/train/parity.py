"""Writes a small model and LightGBM's scores for it, which internal/model/gbdt's test holds Go to.

Usage: parity.py FOLDER
"""

import json
import sys
from pathlib import Path

import numpy as np

import trees
from tables import Query, Table


def made_up_table(queries: int = 80, rows: int = 20) -> Table:
    """Rows in which the right one has the highest sum of its first two features."""
    random = np.random.default_rng(1)
    values = random.normal(size=(queries * rows, 3)).astype(np.float32)
    merit = (values[:, 0] + values[:, 1]).reshape(queries, rows)
    values[random.random(len(values)) < 0.2, 1] = np.nan
    labels = (merit == merit.max(axis=1, keepdims=True)).astype(np.int64)
    return Table(
        ["text.message", "time.days_year", "shape.files"],
        values,
        [Query(f"case{i}", f"repo{i % 8}", "text", i % 4, 1, i * rows, labels[i], [], []) for i in range(queries)],
    )


def write(folder: Path) -> None:
    table = made_up_table()
    model = trees.fit(table, trees.SETTINGS["paper"] | {"num_iterations": 8, "num_leaves": 7, "min_data_in_leaf": 10})
    rows = table.values[:60].copy()
    rows[:5, 0] = np.nan  # never missing in training
    scores = model.predict(rows, raw_score=True)
    (folder / "model.txt").write_text(trees.dump(model))
    with (folder / "scores.jsonl").open("w") as out:
        for row, score in zip(rows, scores, strict=True):
            print(json.dumps({"row": [None if np.isnan(v) else float(v) for v in row], "score": score}), file=out)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
