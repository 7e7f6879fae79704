"""Learns which kind of flaw a commit mends: from its added and removed code, and from its message.

The labels are the kinds that a fix's advisory names, or else that the commit's own subject does.
"""

from pathlib import Path

import numpy as np
from scipy import sparse

import embedder
from corpus import Corpus, Floats, Ints, by_length

MIN_REPOSITORIES = 4  # that must use a word in a labelled commit
MAX_WORDS = 12_000
FIX_WEIGHT = 3.0  # an advisory's word for the kind is worth more than a subject's
STEPS = 60
RATE = 0.5
DECAY = 0.15


def chances(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), dtype=np.float32)


def regress(bags: sparse.csr_matrix, targets: Floats) -> Floats:
    """Softmax regression with no intercept, by Adagrad. A row of targets sums to its weight."""
    weights = np.zeros((bags.shape[1], targets.shape[1]), dtype=np.float32)
    squares = np.ones_like(weights)
    mass = targets.sum(axis=1, keepdims=True)
    for _ in range(STEPS):
        gradient = bags.T @ (chances(bags @ weights) * mass - targets) + DECAY * weights
        squares += gradient**2
        weights -= RATE * gradient / np.sqrt(squares)
    return weights


def labelled(corpus: Corpus, repos: set[str]) -> Ints:
    rows = corpus.rows(repos, "fix", "security", "mending", "ordinary")
    return rows[corpus.kinds[rows].any(axis=1)]


def balanced_targets(corpus: Corpus, rows: Ints) -> Floats:
    """Damps the common kinds, so that a chance tells of the commit more than of how common its kind is."""
    targets = corpus.kinds[rows].astype(np.float32)
    targets /= targets.sum(axis=1, keepdims=True)
    targets[corpus.role[rows] == "fix"] *= FIX_WEIGHT
    totals = targets.sum(axis=0)
    return np.asarray(targets * totals.mean() / (totals + totals.mean() / 4), dtype=np.float32)


def common_words(corpus: Corpus, rows: Ints) -> Ints:
    bags = corpus.added[rows] + corpus.removed[rows] + corpus.prose[rows]
    _, repo = np.unique(corpus.repo[rows], return_inverse=True)
    by_repo = sparse.csr_matrix((np.ones(len(rows)), (repo, np.arange(len(rows))))) @ bags
    spread = by_repo.getnnz(axis=0)
    best = np.argsort(-spread, kind="stable")[:MAX_WORDS]
    return np.asarray(best[spread[best] >= min(MIN_REPOSITORIES, repo.max() + 1)])


def code_bags(corpus: Corpus, rows: Ints, words: Ints) -> sparse.csr_matrix:
    return sparse.hstack([by_length(bags[rows][:, words]) for bags in (corpus.added, corpus.removed)], format="csr")


def fit(corpus: Corpus, repos: set[str]) -> tuple[Ints, Floats]:
    """Returns words, and for each its weight for every kind: when added, when removed, and in a message."""
    rows = labelled(corpus, repos)
    words = common_words(corpus, rows)
    targets = balanced_targets(corpus, rows)
    added, removed = np.split(regress(code_bags(corpus, rows, words), targets), 2)
    message = regress(by_length(corpus.prose[rows][:, words]), targets)
    return words, np.hstack([added, removed, message])


def accuracy(corpus: Corpus, repos: set[str], words: Ints, table: Floats) -> float:
    """How often the likeliest kind, by a fix's code alone, is one that its advisory names."""
    rows = labelled(corpus, repos)
    rows = rows[corpus.role[rows] == "fix"]
    added, removed, _ = np.split(table, 3, axis=1)
    guesses = (code_bags(corpus, rows, words) @ np.vstack([added, removed])).argmax(axis=1)
    return float(corpus.kinds[rows, guesses].mean())


def save(path: Path, corpus: Corpus, words: Ints, table: Floats) -> None:
    """Writes the embedder's format, which ranking/flaws.go reads."""
    embedder.save(path, [corpus.words[w] for w in words], table, np.zeros((len(words), 2), dtype=np.float32))
