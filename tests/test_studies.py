import csv
import json
import os
import shutil
import threading
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from filelock import FileLock
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support
from test_scale import Linear, write_images

from gestkit import networks, studies
from gestkit.datasets.examples import Example
from gestkit.errors import GestkitError
from gestkit.studies import STUDIES, Claim, Row, Study, job
from gestkit.studies.codes import standardised
from gestkit.studies.job import Outcome
from gestkit.studies.material import RANDOM, TEST, VALIDATION, Material, Split
from gestkit.studies.results import Tally, judge
from gestkit.types import Fingerprint, Hints, Take

ROWS = [Row("=learns | <b>", Linear, {"learning_rate": 0.01}), Row("idles", Linear, {"learning_rate": 1e-9})]
MINE = Study(
    "mine",
    "Two rates",
    ROWS,
    [Claim("Learning", ROWS[0].name, "idles")],
    recipe="paper",
    seeds=2,
    random_share=0.2,
    folds=2,
    published={"idles": {"accuracy": 12.5}},
)
BUDGET = {"epochs": 4, "pixels": 16, "settings": {"batch": 4}}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The test split has its labels swapped, so that whatever learns scores nothing there."""
    root = tmp_path_factory.mktemp("data")
    write_images(root / "train", 26)
    for label, other in [("towards", "away"), ("away", "towards")]:
        (root / "test" / other).mkdir(parents=True)
        for number in range(20, 26):
            (root / "train" / label / f"{number}.png").rename(root / "test" / other / f"{number}.png")
    return root


@pytest.fixture(scope="module")
def done(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return studies.run(MINE, data, out, **BUDGET), out


@pytest.fixture
def fits(monkeypatch):
    """The seed of each network that is trained."""
    seeds, fit = [], job.fit
    monkeypatch.setattr(
        job, "fit", lambda network, lessons, *more: (seeds.append(lessons.seed), fit(network, lessons, *more))
    )
    return seeds


def test_a_study_scores_each_part_and_chooses_by_validation(done):
    results, _ = done
    learns, idles = results.lines
    scores = {part: (score.n, score.accuracy) for part, score in learns.scores.items()}
    assert scores == {VALIDATION: (32, 1), RANDOM: (8, 1), TEST: (12, 0)}
    assert idles.scores[TEST].accuracy > 0
    assert results.best is learns
    assert learns.parameters == 16 * 16 * 3 * 2 + 2 + 6
    assert results.estimate > 0


def test_the_files_say_how_they_were_made_and_keep_names_as_text(done, data):
    _, out = done
    page, sheet = (out / "mine.md").read_text(), (out / "mine.csv").read_text("utf_8_sig")
    for fact in ("Seeds: 0 to 1", "20% of each label", "2 folds", "torch ", "--epochs 4 --pixels 16 --set batch=4"):
        assert fact in page
    assert r"=learns \| \<b\>" in page
    assert not any(path in page + sheet for path in (str(data), str(out), str(Path.home()) + os.sep))
    rows = list(csv.DictReader(sheet.splitlines()))
    assert rows[0]["row"].startswith("'=learns")
    assert [(row["part"], float(row["accuracy"])) for row in rows[:3]] == [(VALIDATION, 1), (RANDOM, 1), (TEST, 0)]
    assert rows[-1]["paper accuracy"] == "12.5"
    assert cv2.imread(str(out / "mine.png")).std() > 5


def test_only_what_is_new_is_trained(done, data, tmp_path, fits, monkeypatch):
    results, out = done[0], shutil.copytree(done[1], tmp_path / "out")
    monkeypatch.setattr("gestkit.studies.material.store", pytest.fail)
    assert studies.run(MINE, data, out, **BUDGET).lines == results.lines
    other = Study("other", "The same row", [replace(ROWS[1], name="renamed")], recipe="paper", random_share=0.2)
    assert studies.run(other, data, out, seeds=3, **BUDGET, estimate=True).estimate > 0
    assert not fits
    studies.run(other, data, out, seeds=3, **BUDGET)
    assert fits == [2]


def test_a_changed_take_is_not_answered_from_old_runs(done, data, tmp_path):
    out, copy = shutil.copytree(done[1], tmp_path / "out"), shutil.copytree(data, tmp_path / "data")
    assert studies.run(MINE, copy, out, **BUDGET, estimate=True).estimate == 0
    shutil.copy(copy / "train/away/1.png", copy / "train/away/0.png")
    assert studies.run(MINE, copy, out, **BUDGET, estimate=True).estimate > 0


def test_a_run_that_another_process_holds_is_waited_for_and_not_repeated(done, data, tmp_path, fits):
    out = shutil.copytree(done[1], tmp_path / "out")
    theirs, ours, *_ = sorted(out.glob("runs/*.json"))
    answers, is_held = theirs.read_bytes(), threading.Event()
    theirs.unlink()
    ours.unlink()

    def other():
        with FileLock(theirs.with_suffix(".lock")):
            is_held.set()
            deadline = time.monotonic() + 60
            while not ours.exists() and time.monotonic() < deadline:
                time.sleep(0.01)
            theirs.write_bytes(answers)

    threading.Thread(target=other, daemon=True).start()
    is_held.wait()
    assert studies.run(MINE, data, out, **BUDGET).lines == done[0].lines
    assert len(fits) == 1


def test_no_scored_take_or_copy_of_one_is_trained_on_and_folds_cover_the_training_part_once():
    def example(name, label, split=None, content=None):
        return Example(Take(Path(name), label, (), None, split), {}, (Fingerprint(content or name, 0, 1),))

    def names(split):
        parts = split.divide(examples, lambda example: example.take.path.name)
        return {part: [example.take.path.name for example in members] for part, members in parts.items()}

    examples = [example(f"{label}{n}", label) for label in "ab" for n in range(50)]
    examples += [example("copy", "a", "test", content="a7")]
    whole, folds = names(Split(0, 0.2)), [names(Split(0, 0.2, 5, fold)) for fold in range(5)]
    assert sorted(name[0] for name in whole[RANDOM]) == ["a"] * 10 + ["b"] * 10
    assert whole[RANDOM] != names(Split(1, 0.2))[RANDOM]
    assert not set(whole["train"]) & {*whole[RANDOM], "copy", "a7"}
    assert sorted(name for fold in folds for name in fold[VALIDATION] if name != "a7") == sorted(whole["train"])
    for fold in folds:
        assert set(fold) == {"train", VALIDATION}
        assert set(fold["train"]) == set(whole["train"]) - set(fold[VALIDATION])


def test_fusion_is_the_mean_of_probabilities_and_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    truth, votes = rng.integers(3, size=60), {m: rng.dirichlet([1] * 3, 60) for m in ("depth", "flow")}
    facts = {"takes": 1, "parameters": 1, "cpu_seconds": 0, "versions": "", "hardware": ""}
    outcomes = {
        ("net", m): [Outcome(answers={TEST: {str(i): (truth[i], list(v[i])) for i in rng.permutation(60)}}, **facts)]
        for m, v in votes.items()
    }
    *_, fused = Tally(Study("s", "", [Row("net", "gestformer")]), outcomes, 0).lines
    score, answers = fused.scores[TEST], sum(votes.values()).argmax(1)
    assert (fused.name, score.accuracy) == ("net: depth+flow", (answers == truth).mean())
    expected = precision_recall_fscore_support(truth, answers, average="macro")[:3]
    assert (score.precision, score.recall, score.f1) == pytest.approx(expected)


def test_a_verdict_finds_a_real_difference_and_seldom_one_that_is_not_there():
    rng, claim = np.random.default_rng(0), Claim("", "a", "b")

    def verdicts(gain):
        def runs(accuracy):
            return rng.random((5, 400)) < accuracy + rng.normal(0, 0.02, (5, 1))

        return [judge(claim, TEST, runs(0.8 + gain), runs(0.8)).verdict for _ in range(300)]

    assert verdicts(0).count("within noise") >= 285
    assert verdicts(0.1).count("helps") >= 270
    assert verdicts(-0.1).count("hurts") >= 270
    assert judge(claim, TEST, np.ones((1, 9)), np.zeros((1, 9))).verdict == "needs more seeds"


def test_with_runs_that_agree_the_interval_is_that_of_a_paired_t_test():
    ours, theirs = (np.random.default_rng(0).random((2, 80)) < 0.7).astype(float)
    verdict = judge(Claim("", "a", "b"), TEST, np.tile(ours, (3, 1)), np.tile(theirs, (3, 1)))
    assert verdict.interval == pytest.approx(tuple(stats.ttest_rel(ours, theirs).confidence_interval()))


def test_cached_features_are_reduced_without_a_look_at_scored_takes():
    codes = np.random.default_rng(0).normal(size=(30, 4, 12)).astype(np.float32)
    reduced = standardised(codes, range(20), 5)
    codes[20:] *= 9
    assert reduced.shape == (30, 4, 5)
    np.testing.assert_array_equal(standardised(codes, range(20), 5)[:20], reduced[:20])


@pytest.mark.parametrize("name", ["radar-table-2", "radar-table-3"])
def test_the_radar_rows_are_the_papers_networks(name):
    study = STUDIES[name]
    assert (study.recipe, study.seeds, study.folds, study.random_share) == ("paper", 5, 5, 0.2)
    for row in study.rows:
        network = networks.build(row.model, (180, 60, 3), 14, row.settings)
        assert f"{sum(p.numel() for p in network.parameters()):,}" == study.published[row.name]["parameters"]


def test_the_small_cnn_is_about_the_size_that_the_paper_gives():
    network = networks.build("radar-cnn", (180, 60, 3), 14, {})
    assert sum(weight.numel() for weight in network.parameters()) == pytest.approx(7676, rel=0.015)


def test_table_1_scores_every_combination_that_the_data_allows(unseen, tmp_path):
    small = {"backbone": "test_resnet", "pretrained": False, "width": 16, "blocks": 1, "frames": 4}
    budget = {"recipe": "default", "epochs": 1, "pixels": 32, "takes": 4, "cached": True, "components": 16}
    study = replace(STUDIES["gestformer-table-1"], random_share=0.5)
    lines = {line.name: line for line in studies.run(study, unseen, tmp_path, **budget, settings=small).lines}
    assert len(lines) == 14
    assert lines["GestFormer: depth+normals"].published["accuracy, NVGesture"] == "82.78"
    assert lines["Transformer: depth+normals+flow"].scores[RANDOM].n == 6


def test_table_6_needs_no_data(cli, tmp_path):
    status, out, _ = cli("study", "gestformer-table-6", "-o", tmp_path)
    assert (status, out) == (0, (tmp_path / "gestformer-table-6.md").read_text())
    baseline, ours = csv.DictReader((tmp_path / "gestformer-table-6.csv").read_text("utf_8_sig").splitlines())
    assert (int(ours["parameters"]), int(ours["macs"])) == pytest.approx((24.08e6, 60.40e9), rel=0.003)
    # Four projections and two products of attention, and the feed-forward, against the backbone's 59.73 G.
    layer = 40 * 4 * 512**2 + 2 * 40**2 * 512 + 40 * 2 * 512 * 1024
    assert int(baseline["macs"]) - 6 * layer == pytest.approx(59.73e9, rel=0.0002)


def test_a_users_file_is_a_study(cli, data, tmp_path):
    declaration = 'STUDY = Study("small", "A CNN", [Row("cnn", "radar-cnn")], seeds=1, timed=True)'
    (tmp_path / "small.py").write_text(f"from gestkit.studies import Row, Study\n{declaration}")
    status, out, err = cli("study", tmp_path / "small.py", data, "-o", tmp_path, "--epochs", 1, "--pixels", 32)
    assert status == 0
    assert err.index("which will take about") < err.index("Run 1 of 1")
    assert "| ms" in out
    assert [json.loads(line)["name"] for line in cli("study", "--list", "--json")[1].splitlines()] == list(STUDIES)


@pytest.mark.parametrize(
    ("study", "arguments", "cause"),
    [
        ("radar-table-9", {}, "no such study"),
        ("radar-table-2", {"data": None}, "needs a data set"),
        ("radar-table-2", {"folds": 1}, "--folds: .*at least 2"),
        ("radar-table-2", {"settings": {"dpeth": 1}}, "dpeth: there is no such setting"),
        ("radar-table-2", {"cached": True}, "no row of this study has a pretrained backbone"),
        ("gestformer-table-5", {}, "depth needs depth"),
        ("gestformer-table-6", {"settings": {"blocks": 0}}, "blocks: "),
    ],
)
def test_mistakes_are_refused_before_any_work(data, tmp_path, study, arguments, cause):
    with pytest.raises(GestkitError, match=cause):
        studies.run(study, **{"data": data, "out": tmp_path, **arguments})
    assert not list(tmp_path.iterdir())


def test_a_study_with_nothing_to_score_on_is_refused(data, tmp_path):
    with pytest.raises(GestkitError, match="has no test split"):
        studies.run(Study("s", "", ROWS), data / "train", tmp_path)


def test_frames_that_are_records_come_back_from_the_cache_whole(unseen, tmp_path):
    material = Material(unseen, tmp_path, Hints(), 1, False)
    frontend = material.fitted("depth", compact=True)
    assert material.examples("depth", frontend)[0].features["depth"].frames.dtype == frontend.record
