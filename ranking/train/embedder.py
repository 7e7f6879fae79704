"""Trains the built-in embedder: one vector per word, and how much each speaks for a fix."""

import struct
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from corpus import Corpus, Floats, Ints, by_length

SHARPNESS = 16  # cosines are multiplied by this before the softmax
BATCH = 256


def unit(vectors: Floats) -> tuple[Floats, Floats]:
    norms = np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-6)
    return vectors / norms, norms


def through_unit(gradient: Floats, units: Floats, norms: Floats) -> Floats:
    along = np.einsum("ij,ij->i", gradient, units)[:, None]
    return np.asarray((gradient - along * units) / norms, dtype=np.float32)


def contrast(
    table: Floats, queries: sparse.csr_matrix, parts: list[sparse.csr_matrix], right: Floats
) -> tuple[float, Floats]:
    """InfoNCE: the loss of picking each query's right documents, and its gradient on the table.

    A document is the sum of its parts' unit vectors, as in internal/model/embedding.
    """
    q, q_norms = unit(queries @ table)
    pieces = [unit(part @ table) for part in parts]
    d, d_norms = unit(np.sum([piece for piece, _ in pieces], axis=0))
    chances = np.exp(SHARPNESS * (q @ d.T - 1))
    chances /= chances.sum(axis=1, keepdims=True)
    hit = (chances * right).sum(axis=1, keepdims=True)
    slope = SHARPNESS * (chances - chances * right / hit)
    gradient = queries.T @ through_unit(slope @ d, q, q_norms)
    on_sum = through_unit(slope.T @ q, d, d_norms)
    for part, piece in zip(parts, pieces, strict=True):
        gradient += part.T @ through_unit(on_sum, *piece)
    return float(-np.log(hit).sum()), gradient


class Trainer:
    """Adagrad on the rows that a batch touches. A row's length learns at its own rate."""

    def __init__(self, table: Floats, rate: float, seed: int = 0) -> None:
        self.table, self.rate = table.copy(), rate
        self.squares = np.full((len(table), 2), 1.0, dtype=np.float32)
        self.random = np.random.default_rng(seed)

    def step(self, queries: sparse.csr_matrix, parts: list[sparse.csr_matrix], right: Floats) -> None:
        touched = np.zeros(len(self.table), dtype=bool)
        for bags in (queries, *parts):
            touched[bags.indices] = True
        rows, column = np.flatnonzero(touched), (np.cumsum(touched) - 1).astype(np.int32)

        def narrow(bags: sparse.csr_matrix, dropout: float) -> sparse.csr_matrix:
            data = bags.data * (self.random.random(bags.nnz, dtype=np.float32) >= dropout)
            shape = (bags.shape[0], len(rows))
            return sparse.csr_matrix((data, column[bags.indices], bags.indptr), shape=shape)

        table = self.table[rows]
        _, gradient = contrast(table, narrow(queries, 0.15), [narrow(p, 0.15) for p in parts], right)
        length = np.sqrt(np.einsum("ij,ij->i", table, table))
        growth = np.einsum("ij,ij->i", gradient, table)
        turn = length**2 * np.einsum("ij,ij->i", gradient, gradient)
        self.squares[rows] += np.stack([turn, growth**2], axis=1)
        pace = self.rate / np.sqrt(self.squares[rows])
        table -= (pace[:, 0] * length**2)[:, None] * gradient
        wanted = length * np.exp(-pace[:, 1] * growth)
        table *= (wanted / np.sqrt(np.einsum("ij,ij->i", table, table) + 1e-12))[:, None]
        self.table[rows] = table


def pretrain(table: Floats, corpus: Corpus, repos: set[str], epochs: int = 2, rate: float = 0.12) -> Floats:
    """Matches messages to diffs, each against others of its repository. It sees no labelled fix."""
    trainer = Trainer(table, rate)
    by_repo = [
        np.concatenate([corpus.rows({r}, "ordinary", "security", "mending"), corpus.rows({r}, "security")])
        for r in sorted(repos)
    ]
    for _ in range(epochs):
        batches = [
            batch
            for rows in by_repo
            if len(rows) > 1
            for batch in np.array_split(trainer.random.permutation(rows), 1 + len(rows) // BATCH)
        ]
        for i in trainer.random.permutation(len(batches)):
            rows = batches[i]
            diffs = corpus.diff if trainer.random.random() < 0.5 else corpus.first_file
            trainer.step(corpus.prose[rows], [diffs[rows]], (rows[:, None] == rows).astype(np.float32))
    return trainer.table


def finetune(table: Floats, corpus: Corpus, repos: set[str], epochs: int = 6, rate: float = 0.06) -> Floats:
    """Matches advisories to their fixes, each against other commits of its repository."""
    trainer, fixes = Trainer(table, rate), corpus.fixes()
    groups = []
    for repo in sorted(repos):
        asked = np.array([r for r in corpus.rows({repo}, "advisory") if corpus.case[r] in fixes])
        if len(asked):
            groups.append((asked, corpus.rows({repo}, "fix"), corpus.rows({repo}, "ordinary")))
    for _ in range(epochs):
        for i in trainer.random.permutation(len(groups)):
            asked, all_fixes, ordinary = groups[i]
            # A cap on each repository's advisories keeps the large ones from ruling.
            for batch in np.array_split(trainer.random.permutation(asked)[:48], 1 + min(len(asked), 47) // 16):
                rivals = np.concatenate([all_fixes, trainer.random.permutation(ordinary)[:BATCH]])
                right = (corpus.case[batch][:, None] == corpus.case[rivals]).astype(np.float32)
                parts = [corpus.diff[rivals], corpus.prose[rivals]]
                trainer.step(corpus.prose[batch], parts[: 1 + int(trainer.random.random() < 0.7)], right)
    return trainer.table


def priors(corpus: Corpus, repos: set[str]) -> Floats:
    """Fits each word's weight for a security fix, in a message and in added code."""
    rows = corpus.rows(repos, "fix", "security", "ordinary")
    rows = rows[(corpus.role[rows] != "ordinary") | (rows % 3 == 0)]
    role = corpus.role[rows]
    weights = np.select([role == "fix", role == "security"], [4.0, 0.5], 1.0)
    for repo in repos:
        own = (corpus.repo[rows] == repo) & (role != "ordinary")
        weights[own] *= min(1.0, 120 / max(weights[own].sum(), 1))
    columns = []
    for bags in (corpus.prose, corpus.added):
        model = LogisticRegression(C=0.7, solver="liblinear", dual=True, random_state=0)
        columns.append(model.fit(by_length(bags[rows]), role != "ordinary", sample_weight=weights).coef_[0])
    return np.stack(columns, axis=1).astype(np.float32)


def embed_commits(table: Floats, corpus: Corpus, rows: Ints) -> Floats:
    return unit(unit(corpus.diff[rows] @ table)[0] + unit(corpus.prose[rows] @ table)[0])[0]


def save(path: Path, words: list[str], table: Floats, word_priors: Floats) -> None:
    """Writes the format that internal/model/embedding reads."""
    scales = np.abs(table).max(axis=1) / 127 + np.float32(1e-12)
    codes = np.rint(table / scales[:, None]).astype(np.int8)
    chunks = [b"PTSTATIC", struct.pack("<III", 1, *table.shape)]
    for word, scale, prior, code in zip(words, scales, word_priors, codes, strict=True):
        spelled = word.encode()
        chunks += [bytes([len(spelled)]), spelled, struct.pack("<fff", scale, *prior), code.tobytes()]
    path.write_bytes(b"".join(chunks))
