"""Reads the texts that `patchtrace eval --export-corpus` wrote, as bags of terms."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

MAX_WORDS = 60_000
# These match internal/model/embedding, which sums no more distinct terms of a text.
QUERY_TERMS, MESSAGE_TERMS, DIFF_TERMS = 192, 64, 192
CODE_TERMS = 256
# The places of a document's passages.
PROSE, ADDED, REMOVED, FIRST_FILE = range(4)


@dataclass
class Corpus:
    """Every matrix has a row per document and a column per word."""

    words: list[str]
    spellings: list[str]
    repo: NDArray[np.str_]
    role: NDArray[np.str_]
    case: NDArray[np.str_]
    text: list[str]
    kinds: NDArray[np.bool_]  # a column per kind of flaw
    prose: sparse.csr_matrix  # an advisory's text or a commit's message
    added: sparse.csr_matrix
    removed: sparse.csr_matrix
    first_file: sparse.csr_matrix
    diff: sparse.csr_matrix  # all files, the later ones counting less

    def rows(self, repos: set[str], *roles: str) -> Ints:
        return np.flatnonzero(np.isin(self.repo, list(repos)) & np.isin(self.role, roles))

    def fixes(self) -> dict[str, list[int]]:
        by_case: dict[str, list[int]] = {}
        for row in np.flatnonzero(self.role == "fix"):
            by_case.setdefault(str(self.case[row]), []).append(int(row))
        return by_case


def read_parts(folders: list[Path]) -> tuple[list[dict[str, Any]], list[str], NDArray[np.int32]]:
    """Joins exports, each of which numbers its words in its own way: the documents, the words, and the terms."""
    documents: list[dict[str, Any]] = []
    listed: list[str] = []
    numbers: dict[str, int] = {}
    terms = []
    for folder in folders:
        with (folder / "corpus.jsonl").open(encoding="utf-8") as lines:
            documents += map(json.loads, lines)
        renumbered = []
        for line in (folder / "corpus.words").read_text(encoding="utf-8").split("\n")[:-1]:
            word = line.split("\t")[0]
            if word not in numbers:
                numbers[word] = len(listed)
                listed.append(line)
            renumbered.append(numbers[word])
        terms.append(np.array(renumbered, dtype=np.int32)[np.fromfile(folder / "corpus.u32", dtype="<u4")])
    return documents, listed, np.concatenate(terms)


def load(folders: list[Path]) -> Corpus:
    documents, listed, terms = read_parts(folders)
    counts = np.array([len(d["passages"]) for d in documents])
    starts = np.cumsum([0] + [n for d in documents for n in d["passages"]])
    first = np.cumsum(counts) - counts
    repo, role = np.array([d["repo"] for d in documents]), np.array([d["role"] for d in documents])

    kept = shared_words(terms, starts[first], repo, len(listed))
    column = np.full(len(listed), -1, dtype=np.int32)
    column[kept] = np.arange(len(kept))
    known = column[terms] >= 0
    ends = np.concatenate([[0], np.cumsum(known, dtype=np.int32)])[starts]
    ones = np.ones(ends[-1], dtype=np.float32)
    # One more row, which is empty, stands for the passages that a document lacks.
    passages = sparse.csr_matrix((ones, column[terms[known]], np.append(ends, ends[-1])), shape=(len(ends), len(kept)))

    def passage(n: int, limit: int | Ints) -> sparse.csr_matrix:
        return first_terms(passages[np.where(counts > n, first + n, len(ends) - 1)], limit)

    files = [passage(FIRST_FILE + n, DIFF_TERMS) for n in range(counts.max() - FIRST_FILE)]
    return Corpus(
        words=[listed[i].split("\t")[0] for i in kept],
        spellings=[listed[i].split("\t")[1] for i in kept],
        repo=repo,
        role=role,
        case=np.array([d.get("case", "") for d in documents]),
        text=[d.get("text", "") for d in documents],
        kinds=named_kinds(folders[0], [d.get("kinds", []) for d in documents]),
        prose=passage(PROSE, np.where(role == "advisory", QUERY_TERMS, MESSAGE_TERMS)),
        added=passage(ADDED, CODE_TERMS),
        removed=passage(REMOVED, CODE_TERMS),
        first_file=files[0],
        diff=sum(by_length(f) / np.float32(n + 1) for n, f in enumerate(files)),
    )


def named_kinds(folder: Path, listed: list[list[int]]) -> NDArray[np.bool_]:
    count = len((folder / "corpus.kinds").read_text(encoding="utf-8").splitlines())
    kinds = np.zeros((len(listed), count), dtype=bool)
    for row, named in enumerate(listed):
        for kind in named:
            kinds[row, kind] = True
    return kinds


def shared_words(terms: NDArray[np.int32], starts: Ints, repo: NDArray[np.str_], size: int) -> Ints:
    """Picks the words that most repositories use. One project's own names teach nothing."""
    edges = np.append(starts[np.append(True, repo[1:] != repo[:-1])], len(terms))
    spread = np.zeros(size)
    for start, end in zip(edges[:-1], edges[1:], strict=True):
        spread += np.bincount(terms[start:end], minlength=size) > 0
    uses = np.bincount(terms, minlength=size)
    enough = np.flatnonzero((spread >= min(3, len(edges) - 1)) & (uses >= min(6, len(edges) - 1)))
    return enough[np.lexsort((-uses[enough], -spread[enough]))][:MAX_WORDS]


def first_terms(bags: sparse.csr_matrix, limit: int | Ints) -> sparse.csr_matrix:
    lengths = np.diff(bags.indptr)
    kept = np.minimum(lengths, limit)
    early = np.arange(bags.nnz) < np.repeat(bags.indptr[:-1] + kept, lengths)
    ends = np.append(0, np.cumsum(kept))
    return sparse.csr_matrix((bags.data[early], bags.indices[early], ends), shape=bags.shape)


def by_length(bags: sparse.csr_matrix) -> sparse.csr_matrix:
    """Scales each bag so that long and short texts weigh about the same."""
    lengths = np.diff(bags.indptr)
    scale = np.repeat(1 / np.sqrt(lengths + 1), lengths).astype(np.float32)
    return sparse.csr_matrix((bags.data * scale, bags.indices, bags.indptr), shape=bags.shape)
