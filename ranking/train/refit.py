"""Refits patchtrace's models on a file of cases.

The result is a folder for `--model`. Every model that feeds another is also
fitted once per fold, without that fold's repositories, so that later models
learn from features as they look on a repository never seen.

The stages keep their results in the work folder, and can be run one at a time:

  corpus    exports the texts of advisories and commits
  embedder  trains the embedder and the flaw model on them
  export    ranks every case under several conditions, and keeps the features
  best      fits the models of the best ranker on those
  paper     exports and fits the other two rankers
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np

import corpus
import embedder
import flaws
import folds
import order
import tables
import teacher
import trees

STAGES = ("corpus", "embedder", "export", "best", "paper")
BEST_TABLES = ("pool", "best", "lead", "also", "best-confidence")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Refit:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.folds = folds.split(args.cases)
        # A folder of models for each fold, fitted without it, and last the one fitted on all.
        self.models = [*folds.folders(args.work, "model"), args.out]
        for folder in self.models:
            folder.mkdir(parents=True, exist_ok=True)

    def evaluate(self, *flags: str | Path) -> None:
        command = [self.args.binary, "eval", self.args.cases, "--data", self.args.data, "--embed-pool", *flags]
        subprocess.run(command + (["--repos", self.args.repos] if self.args.repos else []), check=True)

    def export_folds(self, name: str, flags: Callable[[Path, Path], list[str | Path]]) -> None:
        """Runs eval on each fold, with flags made of the folder to write and the fold's models."""

        def export_fold(k: int) -> None:
            folder = folds.folders(self.args.work, name)[k]
            shutil.rmtree(folder, ignore_errors=True)
            self.evaluate("--only", ",".join(sorted(self.folds[k])), *flags(folder, self.models[k]))

        with ThreadPool(self.args.jobs) as pool:
            pool.map(export_fold, range(folds.FOLDS))

    def export_tables(self, ranker: str, *names: str) -> None:
        """Computes each fold's features with the models that were fitted without it."""
        for model, repos in zip(self.models, self.folds, strict=False):
            folds.check_unseen(model, repos)
        chosen = ["--ranker", ranker, "--tables", ",".join(names)]
        self.export_folds(ranker, lambda folder, model: [*chosen, "--model", model, "--export", folder])

    def load(self, ranker: str, name: str) -> tables.Table:
        return tables.load(folds.folders(self.args.work, ranker), name)

    def for_each_model(self, work: Callable[[int], None]) -> None:
        """Runs work with the place of each of self.models, in forks that share what is loaded."""
        for first in range(0, len(self.models), self.args.jobs):
            places = range(len(self.models))[first : first + self.args.jobs]
            forks = [multiprocessing.get_context("fork").Process(target=work, args=(k,)) for k in places]
            for fork in forks:
                fork.start()
            for fork in forks:
                fork.join()
            if any(fork.exitcode for fork in forks):
                sys.exit("fitting failed")

    def fit(self, name: str, table: tables.Table, params: trees.Params) -> bool:
        if len({q.fold for q in table.queries if q.labels.any()}) < 2:
            say(f"{name}: too few examples; the shipped model stays")
            return False
        if self.args.trials and name in ("best", "paper"):
            params = trees.search(table, params, self.args.trials)
            say(f"{name}: FLAML chose {params}")

        def fit_model(k: int) -> None:
            (self.models[k] / f"{name}.txt").write_text(trees.dump(trees.fit_without(table, params, k)))

        self.for_each_model(fit_model)
        return True

    def corpus(self) -> None:
        self.export_folds("corpus", lambda folder, _: ["--export-corpus", folder])

    def embedder(self) -> None:
        texts = corpus.load(folds.folders(self.args.work, "corpus"))
        distilled = teacher.distil(texts)
        np.save(self.args.work / "distilled.npy", distilled)

        def train(k: int) -> None:
            unseen = [*self.folds, set()][k]
            seen = set().union(*self.folds) - unseen
            table = embedder.finetune(embedder.pretrain(distilled, texts, seen), texts, seen)
            embedder.save(self.models[k] / "builtin.bin", texts.words, table, embedder.priors(texts, seen))
            words, weights = flaws.fit(texts, seen)
            flaws.save(self.models[k] / "flaws.bin", texts, words, weights)
            folds.record_seen(self.models[k], seen)
            if unseen:
                say(
                    f"fold {k}: the code tells the kind of {flaws.accuracy(texts, unseen, words, weights):.3f} of fixes"
                )

        self.for_each_model(train)

    def export(self) -> None:
        self.export_tables("best", *BEST_TABLES)

    def best(self) -> None:
        self.fit("pool", self.load("best", "pool"), trees.SETTINGS["pool"])
        self.fit("lead", tables.split_groups(self.load("best", "lead")), trees.SETTINGS["lead"])
        exported = self.load("best", "best-confidence")
        self.fit("also", tables.after_right_first(self.load("best", "also"), exported), trees.SETTINGS["also"])
        groups = self.load("best", "best")
        if self.fit("best", groups, trees.SETTINGS["best"]):
            scores = trees.saved_scores(groups, [folder / "best.txt" for folder in self.models])
            firsts = order.first_candidates(groups, scores, exported)
            self.fit("best-confidence", firsts, trees.CONFIDENCE)

    def paper(self) -> None:
        self.export_tables("paper", "paper")
        self.fit("paper", self.load("paper", "paper"), trees.SETTINGS["paper"])
        for ranker in ("paper", "prerank"):
            name = f"{ranker}-confidence"
            self.export_tables(ranker, name)
            self.fit(name, self.load(ranker, name), trees.CONFIDENCE)


def parser() -> argparse.ArgumentParser:
    p = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    p.add_argument("cases", type=Path, help="JSON Lines, as `patchtrace eval` reads")
    p.add_argument("--binary", default="patchtrace")
    p.add_argument("--repos", help="where clones lie, with {owner} and {name}; otherwise they are cloned")
    p.add_argument("--data", required=True, help="patchtrace's data folder")
    p.add_argument("--work", type=Path, required=True, help="a folder for features and the folds' models")
    p.add_argument("--out", type=Path, required=True, help="the folder for the models")
    p.add_argument("--stages", nargs="+", choices=STAGES, default=["export", "best"], help="default: export best")
    p.add_argument("--trials", type=int, default=0, help="settings that FLAML tries; by default the usual ones stay")
    p.add_argument("--jobs", type=int, default=os.cpu_count(), help="folds that are worked on at once")
    return p


def main() -> None:
    args = parser().parse_args()
    refit = Refit(args)
    for stage in STAGES:
        if stage in args.stages:
            say(f"stage {stage}")
            getattr(refit, stage)()


if __name__ == "__main__":
    main()
