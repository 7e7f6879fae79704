import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import corpus
import embedder
import features
import flaws
import folds
import order
import parity
import report
import tables
import trees

ROOT = Path(__file__).parents[2]


def test_go_scores_equal_lightgbm(tmp_path):
    parity.write(tmp_path)
    command = ["go", "test", "-count=1", "-v", "-run", "TestScoresEqualLightGBM", "./internal/model/gbdt"]
    env = os.environ | {"PARITY_DIR": str(tmp_path)}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)
    assert "--- PASS: TestScoresEqualLightGBM" in done.stdout, done.stdout + done.stderr


def test_search_keeps_to_the_papers_ranges_and_learns():
    table = parity.made_up_table()
    params = trees.search(table, trees.SETTINGS["paper"] | {"num_iterations": 30}, trials=3)
    assert 0.005 <= params["learning_rate"] <= 0.2
    assert 20 <= params["num_leaves"] <= 64
    assert 5 <= params["min_data_in_leaf"] <= 50
    assert trees.quality(table, trees.held_out(table, params)) > 0.45  # chance is 0.18


def test_folds_never_share_a_project(tmp_path):
    repos = [f"owner/{name}" for name in "abcdefghi"] + ["fork/A", "owner/a6"]
    path = tmp_path / "cases.jsonl"
    path.write_text("".join(json.dumps({"repo": repos[i % len(repos)]}) + "\n" for i in range(40)))
    split = folds.split(path)
    assert sorted(r for fold in split for r in fold) == sorted(repos)
    assert all(split)
    assert any({"owner/a", "fork/A", "owner/a6"} <= fold for fold in split)


def test_softmax_scores_fall_when_no_row_is_right():
    table = parity.made_up_table()
    params = trees.SETTINGS["best"] | {
        "objective": "softmax",
        "num_iterations": 40,
        "feature_fraction": 1.0,
        "min_data_in_leaf": 10,
    }
    assert trees.quality(table, trees.held_out(table, params)) > 0.45  # chance is 0.18
    queries = [replace(q, labels=q.labels * (i % 2)) for i, q in enumerate(table.queries)]
    unfixed = np.repeat([not q.labels.any() for q in queries], table.lengths())
    table.values[:, 2] = unfixed
    scores = trees.fit(replace(table, queries=queries), params).predict(table.values)
    assert scores[unfixed].max() < 0 < scores[~unfixed].max()


def test_joined_models_give_their_mean():
    table = parity.made_up_table()
    params = trees.SETTINGS["best"] | {"num_iterations": 5, "min_data_in_leaf": 10}
    apart = [trees.fit(table, params | {"objective": o}).predict(table.values) for o in ("softmax", "lambdarank")]
    assert trees.fit(table, params).predict(table.values) == pytest.approx(np.mean(apart, axis=0))


def test_order_equals_gos():
    for case in json.loads((ROOT / "ranking/testdata/order.json").read_text()):
        _, row = order.summary(*(np.array(case[key], dtype=float) for key in ("scores", "claimed", "no_code")))
        assert dict(zip(order.FEATURES, row, strict=True)) == pytest.approx(case["features"], abs=1e-4)


def test_claims_come_from_siblings_scores_and_not_their_labels():
    labels = np.array([0, 1])
    queries = [tables.Query(case, "r", "text", 0, 1, 2 * i, labels, ["x", "y"], []) for i, case in enumerate("ab")]
    groups = tables.Table(["shape.no_code", "reference.cites"], np.zeros((4, 2), dtype=np.float32), queries)
    final, _ = order.settle(groups, np.array([9.0, 0.0, 0.5, 0.0]))
    assert [final[q.rows].argmax() for q in queries] == [0, 1]


def test_no_fold_is_scored_by_an_embedder_that_saw_it(tmp_path):
    shipped = (folds.SHIPPED_EMBEDDER / "seen.txt").read_text().split()[0]
    folds.check_unseen(tmp_path, {"example/shop"})
    with pytest.raises(SystemExit, match="add the embedder stage"):
        folds.check_unseen(tmp_path, {"example/shop", f"https://example.com/{shipped}.git"})
    (tmp_path / "builtin.bin").touch()
    (tmp_path / "seen.txt").write_text("example/shop\n")
    folds.check_unseen(tmp_path, {shipped})
    with pytest.raises(SystemExit, match="fork/Shop"):
        folds.check_unseen(tmp_path, {"fork/Shop"})


def test_features_come_from_the_one_declaration():
    assert features.named("text.blend_lead") == features.Feature("words", 1)
    assert features.named("time.text_rank") == features.Feature("words", -1)
    with pytest.raises(SystemExit, match="declare it"):
        features.named("text.unheard_of")


def test_lead_groups_need_a_linked_and_an_unlinked_member():
    positions = np.array([[0], [1], [0], [1], [2], [0], [1]], dtype=np.float32)
    query = tables.Query("c", "r", "text", 0, 3, 0, np.array([0, 0, 0, 1, 0, 1, 1]), [], [])
    [group] = tables.split_groups(tables.Table(["group.position"], positions, [query])).queries
    assert group.rows == slice(2, 5)


def test_gradient_matches_finite_differences():
    random = np.random.default_rng(0)
    table = random.normal(size=(12, 5))
    queries, *parts = (sparse.csr_matrix(random.random((4, 12)) < 0.5, dtype=float) for _ in range(3))
    loss, gradient = embedder.contrast(table, queries, parts, np.eye(4))
    nudge = 1e-6 * random.normal(size=table.shape)
    moved, _ = embedder.contrast(table + nudge, queries, parts, np.eye(4))
    assert moved - loss == pytest.approx((gradient * nudge).sum(), rel=1e-2)


def write_corpus(folder, documents, terms, words):
    folder.mkdir()
    (folder / "corpus.jsonl").write_text("".join(json.dumps(d) + "\n" for d in documents))
    (folder / "corpus.words").write_text("".join(f"w{i}\tw{i}\n" for i in words))
    (folder / "corpus.kinds").write_text("one\ntwo\n")
    np.array([[words.index(t) for t in row] for row in terms], dtype="<u4").tofile(folder / "corpus.u32")
    return folder


def test_flaw_model_tells_kinds_by_code_across_exports(tmp_path):
    """A fix of kind k adds word 1 + k. The two exports number the words differently."""
    folders = []
    for name, words in (("a", [0, 1, 2]), ("b", [2, 0, 1])):
        fix = {"role": "fix", "passages": [1, 1, 0, 1]}
        documents = [fix | {"repo": f"{name}{n // 10}", "kinds": [n % 2]} for n in range(40)]
        folders.append(write_corpus(tmp_path / name, documents, [[0, 1 + n % 2, 0] for n in range(40)], words))
    texts = corpus.load(folders)
    words, table = flaws.fit(texts, {"a0", "a1", "a2", "a3"})
    assert flaws.accuracy(texts, {"b0", "b1"}, words, table) == 1


def test_pretraining_links_words_that_occur_together(tmp_path):
    """Message word i always comes with code word 10 + i."""
    documents = [{"repo": f"r{n // 60}", "role": "ordinary", "passages": [1, 0, 0, 1]} for n in range(180)]
    terms = [[n % 10, 10 + n % 10] for n in range(180)]
    texts = corpus.load([write_corpus(tmp_path / "corpus", documents, terms, list(range(20)))])
    start = np.random.default_rng(0).normal(size=(20, 16)).astype(np.float32)
    vectors, _ = embedder.unit(embedder.pretrain(start, texts, {"r0", "r1", "r2"}, epochs=30, rate=0.3))
    row = [texts.words.index(f"w{i}") for i in range(20)]
    assert (vectors[row[:10]] @ vectors[row[10:]].T).argmax(axis=1).tolist() == list(range(10))


def test_reliability_bands(tmp_path):
    outcomes = [(0.2, False), (0.92, True), (0.94, False)]
    lines = [json.dumps({"id": "c", "confidence": c, "first": first}) for c, first in outcomes]
    (tmp_path / "outcomes").write_text("\n".join([*lines, '{"cases": 3}']))
    assert report.reliability(tmp_path / "outcomes") == [(0.2, 0, 1), (pytest.approx(0.93), 0.5, 2)]
