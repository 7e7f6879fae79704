"""Compares embedders on one held-out fold, after refit.py's embedder stage.

Each advisory must pick its fix, by cosine alone, from the other fixes and fifty
other commits of its repository. Prints a Markdown table.

Usage: compare.py CASES WORK [NAME=URL...]

Each URL is a further model's /v1/embeddings endpoint.
"""

import json
import sys
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path

import numpy as np

import corpus
import embedder
import folds
import teacher
from corpus import Corpus, Floats, Ints

Embed = Callable[[Ints], Floats]


def static(table: Floats, texts: Corpus) -> Embed:
    # An advisory has no diff, so its vector is that of its prose.
    return lambda rows: embedder.embed_commits(table, texts, rows)


def transformer(model: str, texts: Corpus) -> Embed:
    return lambda rows: embedder.unit(teacher.encode([texts.text[r] for r in rows], model))[0]


def endpoint(url: str, texts: Corpus, prefixes: tuple[str, str]) -> Embed:
    def embed(rows: Ints) -> Floats:
        vectors = []
        for row in rows:
            text = prefixes[int(texts.role[row] != "advisory")] + texts.text[row][:500]  # about 128 tokens
            body = json.dumps({"input": text}).encode()
            with urllib.request.urlopen(urllib.request.Request(url, body, {"Content-Type": "application/json"})) as r:
                vectors.append(json.load(r)["data"][0]["embedding"])
        return embedder.unit(np.array(vectors, dtype=np.float32))[0]

    return embed


def reciprocal_ranks(embed: Embed, texts: Corpus, rows: Ints) -> list[float]:
    vectors, ranks = embed(rows), []
    asks, case, repo = texts.role[rows] == "advisory", texts.case[rows], texts.repo[rows]
    for i in np.flatnonzero(asks):
        rivals = np.flatnonzero(~asks & (repo == repo[i]))
        order = rivals[np.argsort(-(vectors[rivals] @ vectors[i]))]
        right = np.flatnonzero(case[order] == case[i])
        ranks.append(1 / (right[0] + 1) if len(right) else 0.0)
    return ranks


def main(cases: Path, work: Path, endpoints: dict[str, str]) -> None:
    texts, (unseen, *others) = corpus.load(folds.folders(work, "corpus")), folds.split(cases)
    seen = set().union(*others)
    rows = np.array([r for r in texts.rows(unseen, "advisory", "fix", "ordinary") if texts.text[r]])
    rows = np.setdiff1d(rows, texts.rows(unseen, "advisory")[1::2])  # each case's second text is the full one
    distilled = np.load(work / "distilled.npy")
    pretrained = embedder.pretrain(distilled, texts, seen)
    print("| Embedder | MRR | First |\n|---|---|---|")
    for name, embed in {
        "all-MiniLM-L6-v2, distilled to a vector per word": static(distilled, texts),
        "then trained on messages and diffs": static(pretrained, texts),
        "then on advisories and fixes (built in)": static(embedder.finetune(pretrained, texts, seen), texts),
        "all-MiniLM-L6-v2, whole, 128 tokens": transformer(teacher.TEACHER, texts),
        # The E5 models are trained with these prefixes.
        **{n: endpoint(u, texts, ("query: ", "passage: ") if "e5" in n else ("", "")) for n, u in endpoints.items()},
    }.items():
        start = time.monotonic()
        ranks = np.array(reciprocal_ranks(embed, texts, rows))
        print(f"| {name} | {ranks.mean():.3f} | {(ranks == 1).mean():.3f} |", flush=True)
        print(f"{len(ranks)} advisories, {len(rows)} texts, {time.monotonic() - start:.1f} s", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), dict(pair.split("=", 1) for pair in sys.argv[3:]))
