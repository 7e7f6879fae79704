"""Fits the LightGBM models, and judges them on folds split by repository."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from flaml import tune

import features
from tables import Scores, Table

Params = dict[str, Any]

END = "\nend of trees\n"

COMMON: Params = {
    "verbosity": -1,
    "seed": 1,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "max_bin": 63,
}
RANKING: Params = COMMON | {
    "objective": "lambdarank",
    "lambdarank_truncation_level": 15,
    "feature_fraction": 0.3,
    "lambda_l2": 5.0,
    "min_sum_hessian_in_leaf": 0.5,
}


def ranker(rounds: int, rate: float, leaves: int, leaf_size: int, **more: float) -> Params:
    size = {"num_iterations": rounds, "num_leaves": leaves, "min_data_in_leaf": leaf_size}
    return RANKING | size | {"learning_rate": rate} | more


SETTINGS: dict[str, Params] = {
    "pool": ranker(160, 0.1, 24, 50, lambdarank_truncation_level=30),
    "best": ranker(250, 0.1, 24, 40, extra_trees=True) | {"objective": "both"},
    "paper": ranker(120, 0.08, 20, 50, feature_fraction=0.7, max_bin=255),
    "lead": ranker(60, 0.05, 6, 40, feature_fraction=0.6),
    "also": ranker(60, 0.12, 8, 40, feature_fraction=0.6) | {"objective": "binary"},
}
CONFIDENCE: Params = COMMON | {
    "objective": "binary",
    "num_iterations": 200,
    "learning_rate": 0.05,
    "num_leaves": 6,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.4,
    "lambda_l2": 10.0,
}


def softmax_loss(table: Table) -> Callable[[Scores, lightgbm.Dataset], tuple[Scores, Scores]]:
    """The gradients of picking any right row of a query. A further row, which scores zero, is right if no other is.

    So scores are log odds that can be compared between queries, which LambdaRank's are not.
    """
    lengths, right = table.lengths(), table.right()
    starts = np.cumsum(lengths) - lengths
    weights = np.repeat(table.weights(), lengths)

    def totals(values: Scores) -> Scores:
        return np.repeat(np.add.reduceat(values, starts), lengths)

    def gradients(scores: Scores, _: lightgbm.Dataset) -> tuple[Scores, Scores]:
        odds = np.exp(scores)
        chances = odds / (1 + totals(odds))
        wanted = odds * right / (totals(odds * right) + 1e-30)
        return weights * (chances - wanted), weights * chances * (1 - chances)

    return gradients


def mean_of(models: list[lightgbm.Booster]) -> lightgbm.Booster:
    """Joins models of the same features into one that gives their mean score."""
    blocks = []
    for model in models:
        for tree in model.dump_model()["tree_info"]:
            number = tree["tree_index"]
            for leaf in range(tree["num_leaves"]):
                model.set_leaf_output(number, leaf, model.get_leaf_output(number, leaf) / len(models))
        header, *own = dump(model).removesuffix(END).split("\nTree=")
        blocks += [block.partition("\n")[2] for block in own]
    return lightgbm.Booster(model_str=header + "".join(f"\nTree={i}\n{block}" for i, block in enumerate(blocks)) + END)


def fit(table: Table, params: Params) -> lightgbm.Booster:
    if params["objective"] == "both":  # LambdaRank orders better, and softmax knows better when it is sure
        return mean_of([fit(table, params | {"objective": objective}) for objective in ("softmax", "lambdarank")])
    ranks = params["objective"] == "lambdarank"
    if ranks:
        table = table.where(lambda q: bool(q.labels.any()))
    if params["objective"] == "softmax":
        params = params | {"objective": softmax_loss(table)}
    data = lightgbm.Dataset(
        table.features(),
        label=table.right(),
        weight=np.repeat(table.weights(), table.lengths()),
        group=table.lengths() if ranks else None,
        feature_name=table.names,
    )
    # More evidence may never lower a score. With so few cases, trees would otherwise learn noise.
    params = params | {"monotone_constraints": [features.named(name).trend for name in table.names]}
    rounds = params.pop("num_iterations")
    return lightgbm.train(params, data, num_boost_round=rounds)


def fit_without(table: Table, params: Params, fold: int) -> lightgbm.Booster:
    return fit(table.where(lambda q: q.fold != fold), params)


def held_out(table: Table, params: Params, folds: list[int] | None = None) -> Scores:
    """Scores each row with a model that saw none of its repository."""
    scores = np.full(len(table.values), np.nan)
    for fold in folds or sorted({q.fold for q in table.queries}):
        rows = table.fold_rows(fold)
        scores[rows] = fit_without(table, params, fold).predict(table.values[rows], raw_score=True, num_threads=1)
    return scores


def saved_scores(table: Table, models: list[Path]) -> Scores:
    """Scores each fold's rows with the saved model that was fitted without it."""
    scores = np.full(len(table.values), np.nan)
    for fold in {q.fold for q in table.queries}:
        rows = table.fold_rows(fold)
        scores[rows] = lightgbm.Booster(model_file=models[fold]).predict(table.values[rows], raw_score=True)
    return scores


def places(table: Table, scores: Scores) -> Scores:
    """The place of each query's first right row; infinite if it has none."""
    found = []
    for q in table.queries:
        right = np.flatnonzero(q.labels[np.argsort(-scores[q.rows], kind="stable")])
        found.append(right[0] + 1 if len(right) else np.inf)
    return np.array(found, dtype=np.float64)


def quality(table: Table, scores: Scores) -> float:
    """The mean reciprocal rank of rows, weighted as in fitting."""
    return float(np.average(1 / places(table, scores), weights=table.weights()))


def search(table: Table, params: Params, trials: int) -> Params:
    """Lets FLAML choose the paper's three settings, on two of the folds."""
    space = {
        "learning_rate": tune.loguniform(0.005, 0.2),
        "num_leaves": tune.randint(20, 65),
        "min_data_in_leaf": tune.randint(5, 51),
    }
    folds = sorted({q.fold for q in table.queries})[:2]
    judged = table.where(lambda q: q.fold in folds)
    analysis = tune.run(
        lambda config: {"quality": quality(judged, held_out(table, params | config, folds))},
        config=space,
        points_to_evaluate=[{key: params[key] for key in space}],
        metric="quality",
        mode="max",
        num_samples=trials,
        verbose=0,
    )
    return params | {key: analysis.best_config[key] for key in space}


def dump(model: lightgbm.Booster) -> str:
    """LightGBM's text format, less the statistics that scoring does not read."""
    unread = ("tree_sizes", "split_gain", "leaf_weight", "leaf_count", "internal_")
    trees, _, _ = model.model_to_string().partition(END)
    return "\n".join(line for line in trees.split("\n") if not line.startswith(unread)) + END
