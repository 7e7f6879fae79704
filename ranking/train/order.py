"""Turns the best ranker's scores into its final order, as siblings.go, beside.go and confidence.go do.

Doing those few steps here lets one export serve every model. testdata/order.json holds both sides to the same numbers.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from tables import Query, Scores, Table

MAX_CLAIMS = 3
MIN_CHANCE = 0.1
SHARED_ODDS = 0.2
BEHIND_CODE = 0.01
FEATURES = ["order.score", "order.margin", "order.margin3", "order.share", "order.claimed", "order.gain"]
CUT = ("fresh", "unfixed")  # histories that get no siblings
# Where the history ends tells a benchmark's old cases from live ones, and little of the candidate.
IGNORED = ["time.days_to_end"]

Claims = dict[str, list[tuple[str, float]]]  # by commit: the cases that claim it, and their chances


def softmax(scores: Scores) -> Scores:
    odds = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())


def code_first(scores: Scores, no_code: Scores) -> Scores:
    if no_code.all():
        return scores
    return np.where(no_code > 0, np.minimum(scores, scores[no_code == 0].max() - BEHIND_CODE), scores)


def yielded(scores: Scores, claimed: Scores) -> Scores:
    return np.asarray(scores + np.log(1 - (1 - SHARED_ODDS) * claimed))


def summary(alone: Scores, claimed: Scores, no_code: Scores) -> tuple[Scores, list[float]]:
    """Returns one shortlist's final scores, and the FEATURES of its first group."""
    scores = code_first(yielded(alone, claimed), no_code)
    first = int(scores.argmax())
    ordered = np.concatenate([np.sort(scores)[::-1], np.full(3, np.nan)])
    share = softmax(scores)[first]
    margins = [ordered[0] - ordered[1], ordered[0] - ordered[3]]
    return scores, [ordered[0], *margins, share, claimed[first], share - softmax(alone)[first]]


def gather_claims(groups: Table, scores: Scores) -> dict[tuple[str, str], Claims]:
    """What each case claims on its own, by repository and setting."""
    plain = {(q.case, q.variant): q for q in groups.queries}
    no_code = groups.column("shape.no_code")
    claims: dict[tuple[str, str], Claims] = defaultdict(lambda: defaultdict(list))
    for text in groups.where(lambda q: q.variant == "text").queries:
        for setting, q in (("text", text), ("full", plain.get((text.case, "full"), text))):
            chances = softmax(code_first(scores[q.rows], no_code[q.rows]))
            for row in np.argsort(-chances)[:MAX_CLAIMS]:
                if chances[row] >= MIN_CHANCE:
                    claims[q.repo, setting][q.commits[row]].append((q.case, chances[row]))
    return claims


def strongest(q: Query, claims: Claims) -> Scores:
    """For each group, the highest chance with which a sibling claims it."""
    if q.variant in CUT:
        return np.zeros(len(q.commits))
    return np.array(
        [max((c for case, c in claims.get(commit, []) if case != q.case), default=0) for commit in q.commits]
    )


def settle(groups: Table, scores: Scores) -> tuple[Scores, Scores]:
    """Returns every row's final score, and the FEATURES of each query."""
    claims = gather_claims(groups, scores)
    no_code = groups.column("shape.no_code")
    unnamed = groups.column("reference.cites") == 0
    final = scores.copy()
    features = []
    for q in groups.queries:
        claimed = strongest(q, claims[q.repo, q.setting]) * unnamed[q.rows]
        final[q.rows], row = summary(scores[q.rows], claimed, no_code[q.rows])
        features.append(row)
    return final, np.array(features)


def first_candidates(groups: Table, scores: Scores, exported: Table) -> Table:
    """Makes the confidence model's table. What does not depend on the order comes from the exported one."""
    final, features = settle(groups, scores)
    firsts = np.array([q.start + final[q.rows].argmax() for q in groups.queries])
    context = exported.columns(lambda name: name not in (*groups.names, *FEATURES, *IGNORED))
    values = np.hstack([features, context.features(), groups.values[firsts]]).astype(np.float32)
    queries = []
    for i, (q, first) in enumerate(zip(groups.queries, firsts, strict=True)):
        label = q.labels[[first - q.start]]
        queries.append(replace(q, start=i, labels=label, commits=[], sizes=[]))
    return Table([*FEATURES, *context.names, *groups.names], values, queries)
