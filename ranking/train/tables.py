"""Reads the feature tables that `patchtrace eval --export` wrote."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corpus import Floats, Ints

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Query:
    """One variant of one case, and where its rows are."""

    case: str
    repo: str
    variant: str
    fold: int
    fixes: int
    start: int
    labels: Ints
    commits: list[str]
    sizes: list[int]
    setting: str = "text"
    language: str = ""

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + len(self.labels))


@dataclass(frozen=True)
class Table:
    names: list[str]
    values: Floats
    queries: list[Query]

    def where(self, keep: Callable[[Query], bool]) -> Self:
        return replace(self, queries=[q for q in self.queries if keep(q)])

    def columns(self, keep: Callable[[str], bool]) -> Self:
        kept = [i for i, name in enumerate(self.names) if keep(name)]
        return replace(self, names=[self.names[i] for i in kept], values=self.values[:, kept])

    def column(self, name: str) -> Scores:
        return self.values[:, self.names.index(name)].astype(np.float64)

    def fold_rows(self, fold: int) -> Ints:
        return np.concatenate([np.arange(q.rows.start, q.rows.stop) for q in self.queries if q.fold == fold])

    def features(self) -> Floats:
        return np.concatenate([self.values[q.rows] for q in self.queries])

    def right(self) -> NDArray[np.bool_]:
        return np.concatenate([q.labels > 0 for q in self.queries])

    def lengths(self) -> Ints:
        return np.array([len(q.labels) for q in self.queries])

    def weights(self) -> NDArray[np.float64]:
        """A weight per query, so that a repository with many cases does not set the habits."""
        cases = Counter(repo for repo, _ in {(q.repo, q.case) for q in self.queries})
        weights = np.array([min(1.0, (12 / cases[q.repo]) ** 0.5) for q in self.queries])
        return weights / weights.mean()


def load(folders: list[Path], model: str) -> Table:
    """Joins one model's tables. Each folder is a fold."""
    names: list[str] = []
    values, queries, start = [], [], 0
    for fold, folder in enumerate(folders):
        if not (folder / f"{model}.names").exists():
            continue
        names = (folder / f"{model}.names").read_text(encoding="utf-8").split()
        values.append(np.fromfile(folder / f"{model}.f32", dtype="<f4").reshape(-1, len(names)))
        for line in (folder / f"{model}.jsonl").read_text(encoding="utf-8").splitlines():
            t = json.loads(line)
            labels = np.array(t["labels"] or [], dtype=np.int64)
            commits, sizes = t.get("commits", []), t.get("sizes", [])
            query = Query(t["case"], t["repo"], t["variant"], fold, t["fixes"], start, labels, commits, sizes)
            queries.append(replace(query, setting=t["setting"], language=t["language"]))
            start += len(labels)
    return Table(names, np.concatenate(values) if values else np.zeros((0, 0), np.float32), queries)


def split_groups(lead: Table) -> Table:
    """Makes a query of each group of equivalents in which some members, not all, are linked."""
    queries = []
    for q in lead.queries:
        starts = np.flatnonzero(lead.values[q.rows, lead.names.index("group.position")] == 0)
        for start, labels in zip(starts, np.split(q.labels, starts[1:]), strict=True):
            if 0 < np.count_nonzero(labels) < len(labels):
                queries.append(replace(q, start=q.start + int(start), labels=labels, commits=[], sizes=[]))
    return replace(lead, queries=queries)


def after_right_first(also: Table, exported_firsts: Table) -> Table:
    """Keeps the queries whose first candidate was a fix: only there can another be one as well."""
    right = {(q.case, q.variant) for q in exported_firsts.queries if q.labels.any()}
    return also.where(lambda q: (q.case, q.variant) in right and q.variant in ("text", "full"))
