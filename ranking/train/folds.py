"""Splits cases into folds by project, and keeps a fold from the models that have seen it."""

import json
import string
import sys
from collections import Counter
from pathlib import Path

FOLDS = 4
SHIPPED_EMBEDDER = Path(__file__).parents[2] / "internal/model/embedding/model"
PROJECT_COST = 5  # in cases, so that folds get about as many projects too


def project(repo: str) -> str:
    """The same name for a repository's URL, path and forks, such as ImageMagick and ImageMagick6."""
    return repo.lower().rstrip("/").removesuffix(".git").rsplit("/", 1)[-1].rstrip(string.digits)


def split(cases: Path) -> list[set[str]]:
    """Deals the repositories into folds of about as many cases."""
    lines = cases.read_text(encoding="utf-8-sig").split("\n")
    repos = [json.loads(line)["repo"] for line in lines if line.strip()]
    counts = Counter(map(project, repos))
    if len(counts) < FOLDS:
        sys.exit(f"{cases}: refitting needs cases from at least {FOLDS} projects")
    folds: list[set[str]] = [set() for _ in range(FOLDS)]
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        min(folds, key=lambda fold: sum(counts[p] + PROJECT_COST for p in fold)).add(name)
    return [{repo for repo in repos if project(repo) in fold} for fold in folds]


def folders(work: Path, name: str) -> list[Path]:
    """Where each fold keeps something in refit.py's work folder."""
    return [work / f"{name}{k}" for k in range(FOLDS)]


def record_seen(model: Path, repos: set[str]) -> None:
    (model / "seen.txt").write_text("".join(f"{repo}\n" for repo in sorted(repos)), encoding="utf-8")


def check_unseen(model: Path, repos: set[str]) -> None:
    """Refuses to score a fold with an embedder that was trained on it: its cosines would give the answers away."""
    folder = model if (model / "builtin.bin").exists() else SHIPPED_EMBEDDER
    if not (folder / "seen.txt").exists():
        sys.exit(f"{folder} does not say what its embedder has seen: add the embedder stage")
    seen = {project(repo) for repo in (folder / "seen.txt").read_text(encoding="utf-8").splitlines()}
    if leaked := sorted(repo for repo in repos if project(repo) in seen):
        sys.exit(f"the embedder in {folder} was trained on {leaked[0]}, which is held out: add the embedder stage")
