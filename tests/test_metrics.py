import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from leitai.metrics.classification import classification_scores, speaker_interval, wilson_interval
from leitai.metrics.detection import detection_scores, log_likelihood_ratios


def noisy_system(seed, count=200, classes=4):
    rng = np.random.default_rng(seed)
    labels = rng.choice(classes, count, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    return rng.standard_normal((count, classes)) + 1.5 * np.eye(classes)[labels], labels


def cavg_by_definition(ratios, labels, threshold):
    classes = range(ratios.shape[1])
    accepted = [[np.mean(ratios[labels == true, target] > threshold) for true in classes] for target in classes]
    return np.mean([0.5 * (1 - row[t]) + 0.5 * np.mean(np.delete(row, t)) for t, row in enumerate(accepted)])


@pytest.mark.parametrize("seed", range(3))
def test_classification_agrees_with_scikit_learn(seed):
    scores, labels = noisy_system(seed)
    truth, guess = labels.astype(str), scores.argmax(axis=1).astype(str)
    found = classification_scores(dict(enumerate(truth)), dict(enumerate(guess)))
    assert found["accuracy"] == pytest.approx(100 * metrics.accuracy_score(truth, guess))
    assert found["confusion"]["counts"] == metrics.confusion_matrix(truth, guess).tolist()
    expected = metrics.precision_recall_fscore_support(truth, guess)
    for name, values in zip(("precision", "recall", "f1"), expected, strict=False):
        assert [each[name] for each in found["classes"].values()] == pytest.approx(100 * values)
        assert found[f"macro_{name}"] == pytest.approx(100 * values.mean())


def test_a_missing_hypothesis_is_an_error():
    found = classification_scores({"a": "x", "b": "x", "c": "y", "d": "y"}, {"a": "x", "c": "y", "d": "z", "e": "x"})
    assert (found["accuracy"], found["missing"], found["classes"]["x"]["recall"]) == (50, 1, 50)


@pytest.mark.parametrize(("correct", "count"), [(0, 10), (7, 10), (575, 912), (10, 10)])
def test_the_interval_is_wilsons(correct, count):
    expected = binomtest(correct, count).proportion_ci(method="wilson")
    assert wilson_interval(correct, count) == pytest.approx([100 * expected.low, 100 * expected.high], abs=1e-9)


def test_errors_that_follow_speakers_widen_the_interval():
    low, high = speaker_interval([i < 500 for i in range(1000)], [f"s{i // 100}" for i in range(1000)])
    assert low <= 30 and high >= 70


@pytest.mark.parametrize("seed", range(3))
def test_cavg_and_eer_follow_their_definitions(seed):
    scores, labels = noisy_system(seed, count=80)
    ratios, found = log_likelihood_ratios(scores), detection_scores(scores, labels)
    assert found["cavg"] == pytest.approx(cavg_by_definition(ratios, labels, 0))
    assert found["min_cavg"] == pytest.approx(min(cavg_by_definition(ratios, labels, t) for t in ratios.ravel()))
    alarms, hits, _ = metrics.roc_curve(np.eye(4)[labels].ravel(), ratios.ravel())
    assert found["eer"] == pytest.approx(100 * np.interp(0, alarms + hits - 1, alarms))


def test_likelihood_ratios_compare_with_the_mean_of_the_others():
    assert np.exp(log_likelihood_ratios(np.log([[0.5, 0.3, 0.2]])))[0] == pytest.approx([2, 0.3 / 0.35, 0.5])


def test_perfect_useless_and_missing_scores():
    labels = np.array([0, 1, 2] * 4)
    perfect = 9.0 * np.eye(3)[labels]
    assert detection_scores(perfect, labels) == pytest.approx({"cavg": 0, "min_cavg": 0, "eer": 0})
    assert detection_scores(0 * perfect, labels) == pytest.approx({"cavg": 0.5, "min_cavg": 0.5, "eer": 50})
    perfect[:3] = np.nan
    assert detection_scores(perfect, labels) == pytest.approx({"cavg": 0.25, "min_cavg": 0.25, "eer": 25})
