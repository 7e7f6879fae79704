"""Refits patchtrace's models on a file of cases.

The result is a folder for `--model`. Every model that feeds another is also
fitted once per fold, without that fold's repositories, so that later models
learn from features as they look on a repository never seen.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np

import corpus
import embedder
import tables
import teacher
import trees

FOLDS = 4
STAGES = ("embedder", "pool", "best", "paper", "confidence")
SHIPPED_EMBEDDER = Path(__file__).parents[2] / "internal/model/embedding/model"


def split(cases: Path) -> list[set[str]]:
    """Deals the repositories into folds of about as many cases."""
    lines = cases.read_text(encoding="utf-8-sig").split("\n")
    counts = Counter(json.loads(line)["repo"] for line in lines if line.strip())
    if len(counts) < FOLDS:
        sys.exit(f"{cases}: refitting needs cases from at least {FOLDS} repositories")
    folds: list[set[str]] = [set() for _ in range(FOLDS)]
    for repo in sorted(counts, key=lambda r: (-counts[r], r)):
        min(folds, key=lambda fold: sum(counts[r] + 5 for r in fold)).add(repo)
    return folds


def check_unseen(model: Path, repos: set[str]) -> None:
    """Refuses to score a fold with an embedder that was trained on it: its cosines would give the answers away."""
    folder = model if (model / "builtin.bin").exists() else SHIPPED_EMBEDDER
    if not (folder / "seen.txt").exists():
        sys.exit(f"{folder} does not say what its embedder has seen: add the embedder stage")
    seen = {project(repo) for repo in (folder / "seen.txt").read_text(encoding="utf-8").splitlines()}
    if leaked := sorted(repo for repo in repos if project(repo) in seen):
        sys.exit(f"the embedder in {folder} was trained on {leaked[0]}, which is held out: add the embedder stage")


def project(repo: str) -> str:
    """The same name for a repository's URL, path and forks."""
    return repo.lower().rstrip("/").removesuffix(".git").rsplit("/", 1)[-1]


class Refit:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.folds = args, split(args.cases)
        self.models = [args.work / f"model{k}" for k in range(FOLDS)]
        for folder in (*self.models, args.out):
            folder.mkdir(parents=True, exist_ok=True)

    def evaluate(self, *flags: str | Path) -> None:
        command = [self.args.binary, "eval", self.args.cases, "--data", self.args.data, *flags]
        subprocess.run(command + (["--repos", self.args.repos] if self.args.repos else []), check=True)

    def export(self, ranker: str, *models: str) -> list[tables.Table]:
        """Computes each fold's features with the models that were fitted without it."""
        folders = [self.args.work / f"{models[0]}{k}" for k in range(FOLDS)]
        for folder, model, repos in zip(folders, self.models, self.folds, strict=True):
            check_unseen(model, repos)
            shutil.rmtree(folder, ignore_errors=True)
            only, names = ",".join(sorted(repos)), ",".join(models)
            self.evaluate("--ranker", ranker, "--model", model, "--only", only, "--export", folder, "--tables", names)
        return [tables.load(folders, model) for model in models]

    def fit(self, name: str, table: tables.Table, params: trees.Params) -> None:
        if len({q.fold for q in table.queries if q.labels.any()}) < 2:
            print(f"{name}: too few examples; the shipped model stays", file=sys.stderr)
            return
        if self.args.trials and name in ("best", "paper"):
            params = trees.search(table, params, self.args.trials)
            print(f"{name}: FLAML chose {params}", file=sys.stderr)
        for k, folder in enumerate(self.models):
            (folder / f"{name}.txt").write_text(trees.dump(trees.fit_without(table, params, k)))
        (self.args.out / f"{name}.txt").write_text(trees.dump(trees.fit(table, params)))

    def embedder(self) -> None:
        self.evaluate("--export-corpus", self.args.work, "--embed-pool")
        texts, everything = corpus.load(self.args.work), set().union(*self.folds)
        distilled = teacher.distil(texts)
        np.save(self.args.work / "distilled.npy", distilled)
        for folder, unseen in zip((*self.models, self.args.out), (*self.folds, set()), strict=True):
            seen = everything - unseen
            table = embedder.finetune(embedder.pretrain(distilled, texts, seen), texts, seen)
            embedder.save(folder / "builtin.bin", texts.words, table, embedder.priors(texts, seen))
            (folder / "seen.txt").write_text("".join(f"{repo}\n" for repo in sorted(seen)), encoding="utf-8")

    def pool(self) -> None:
        self.fit("pool", self.export("best", "pool")[0], trees.SETTINGS["pool"])

    def best(self) -> None:
        best, lead = self.export("best", "best", "lead")
        self.fit("best", best, trees.SETTINGS["best"])
        self.fit("lead", tables.split_groups(lead), trees.SETTINGS["lead"])

    def paper(self) -> None:
        self.fit("paper", self.export("paper", "paper")[0], trees.SETTINGS["paper"])

    def confidence(self) -> None:
        for ranker in ("best", "paper", "prerank"):
            name = f"{ranker}-confidence"
            self.fit(name, self.export(ranker, name)[0], trees.CONFIDENCE)


def parser() -> argparse.ArgumentParser:
    p = argparse.ArgumentParser(description=__doc__)
    p.add_argument("cases", type=Path, help="JSON Lines, as `patchtrace eval` reads")
    p.add_argument("--binary", default="patchtrace")
    p.add_argument("--repos", help="where clones lie, with {owner} and {name}; otherwise they are cloned")
    p.add_argument("--data", required=True, help="patchtrace's data folder")
    p.add_argument("--work", type=Path, required=True, help="a folder for features and the folds' models")
    p.add_argument("--out", type=Path, required=True, help="the folder for the models")
    p.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES[1:], help="default: all but embedder")
    p.add_argument("--trials", type=int, default=6, help="settings that FLAML tries; 0 keeps the usual ones")
    return p


def main() -> None:
    args = parser().parse_args()
    refit = Refit(args)
    for stage in STAGES:
        if stage in args.stages:
            print(f"stage {stage}", file=sys.stderr)
            getattr(refit, stage)()


if __name__ == "__main__":
    main()
