import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as oracle

import gestkit
from gestkit.errors import DatasetError
from gestkit.evaluation import metrics
from gestkit.evaluation.events import Gesture, Watched, score
from gestkit.types import Event


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_scores_match_scikit_learn(pairs):
    truth, answers = np.transpose(pairs)
    summary = metrics.summarise(metrics.confusion(truth, answers, 4))
    expected = oracle.precision_recall_fscore_support(
        truth, answers, labels=np.unique(truth), average="macro", zero_division=0
    )
    assert (summary.precision, summary.recall, summary.f1) == pytest.approx(expected[:3])
    interval = stats.binomtest(int((truth == answers).sum()), len(pairs)).proportion_ci(method="wilson")
    assert summary.interval == pytest.approx(tuple(interval), abs=1e-6)


@pytest.mark.parametrize("count", [0, 1, 5, 200])
def test_the_poisson_interval_is_near_the_exact_one(count):
    exact = np.nan_to_num(stats.chi2.ppf([0.025, 0.975], [2 * count, 2 * count + 2]) / 2)
    assert metrics.poisson_interval(count) == pytest.approx(exact, abs=0.03)


@pytest.mark.parametrize(
    ("first", "second", "edits"), [("kitten", "sitting", 3), ("", "abc", 3), ("abc", "", 3), ("ab", "ba", 2)]
)
def test_edit_distance(first, second, edits):
    assert metrics.edit_distance(list(first), list(second)) == edits


def test_an_event_is_right_once_from_the_start_to_a_second_after_the_end():
    gestures = [Gesture("a", 1, 2), Gesture("b", 5, 6), Gesture("a", 10, 11), Gesture("b", 20, 21)]
    fired = [("a", 2.2), ("a", 2.9), ("a", 6.1), ("a", 12.1), ("b", 21.4)]
    scores = score([Watched(gestures, [Event(label, time - 1, time, time, 1) for label, time in fired], 1800)])
    assert (scores.right, scores.false, scores.duplicates) == (2, 3, 1)
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx((2 / 5, 2 / 4, 4 / 9))
    assert (scores.false_per_hour, scores.median_delay, scores.levenshtein) == pytest.approx((6, 0.3, 0.5))


def test_every_take_is_scored_as_predict_scores_it(radar_model, unseen):
    result = gestkit.evaluate(radar_model, unseen)
    assert result.n == len(result.takes) == np.sum(result.confusion) == 18
    assert [summary.n for summary in result.people.values()] == [9, 9]
    assert result.in_training == 0
    assert result.accuracy >= 0.9
    for answer in result.takes:
        assert radar_model.predict(answer.path).confidence == pytest.approx(answer.confidence)


def test_it_says_when_takes_were_in_training(radar_model, simulated, tmp_path, notes):
    result = gestkit.evaluate(radar_model, shutil.copytree(simulated, tmp_path / "copy"))
    assert result.in_training == radar_model.card.branches["radar"].takes == 105
    assert "105 of these 105 takes were also in training" in notes.text


def test_a_label_that_the_model_does_not_know_is_refused(radar_model, unseen, tmp_path):
    shutil.copytree(unseen / "single-swipe", tmp_path / "salute")
    with pytest.raises(DatasetError, match="does not know: salute"):
        gestkit.evaluate(radar_model, tmp_path)
