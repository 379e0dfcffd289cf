import json

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

from leitai.clustering import ahc
from leitai.clustering.vb_hmm import VbSettings, _predictions, refine
from leitai.clustering.vbx import Backend, as_segments, label_windows
from leitai.data.rttm import read_rttm
from leitai.metrics.diarization import diarization_scores
from tests.helpers import golden

SIZE = 32
PLAIN = Backend(np.zeros(SIZE), np.eye(SIZE), np.zeros(SIZE), np.zeros(SIZE), 8 * np.eye(SIZE), np.ones(SIZE))


def conversation(speakers, windows=600):
    rng = np.random.default_rng(0)
    labels = np.arange(windows) // 25 % speakers
    return rng.standard_normal((speakers, SIZE))[labels] + rng.standard_normal((windows, SIZE)), labels


@pytest.mark.parametrize("threshold", [0.1, 0.45, 0.7])
def test_the_clusters_are_those_of_scipys_average_linkage(threshold):
    vectors = PLAIN.unit_vectors(conversation(5)[0])
    vectors = np.concatenate([vectors, vectors[:40], vectors[:10]])
    expected = fcluster(linkage(vectors, "average", "cosine"), 1 - threshold, "distance")
    assert adjusted_rand_score(expected, ahc.cluster(vectors, threshold)) == 1


@pytest.mark.parametrize("windows", [1, 2, 49, 50, 400])
def test_stretches_side_by_side_equal_one_pass_even_where_the_chain_forgets_slowly(windows):
    likelihoods, entering = np.random.default_rng(0).uniform(0.9, 1, (windows, 3)), np.array([5e-4, 3e-4, 2e-4])
    expected = [np.array([0.1, 0.1, 0.8])]
    for likelihood in likelihoods[:-1]:
        forward = expected[-1] * likelihood
        expected.append(forward / forward.sum() @ (0.999 * np.eye(3) + entering))
    np.testing.assert_allclose(_predictions(likelihoods, expected[0], 0.999, entering), expected, rtol=1e-9)


@pytest.mark.parametrize("speakers", [1, 2, 4])
def test_it_finds_the_speakers(speakers):
    embeddings, labels = conversation(speakers)
    assert adjusted_rand_score(labels, label_windows(embeddings, PLAIN, VbSettings())) > 0.98


@pytest.mark.parametrize("windows", [0, 1, 2, 500])
def test_no_windows_or_equal_windows_give_one_speaker_at_most(windows):
    labels = label_windows(np.ones((windows, SIZE)), PLAIN, VbSettings())
    spans = np.arange(windows)[:, None] + np.array([0.0, 2.0])
    assert as_segments(spans, labels) == ([(0, windows + 1, "1")] if windows else [])


def test_windows_join_within_a_speaker_and_are_halved_between_two():
    windows = np.array([(0, 2), (1, 3), (2, 4), (4, 5), (7, 8)], float)
    assert as_segments(windows, np.array([0, 0, 1, 1, 1])) == [(0, 2.5, "1"), (2.5, 5, "2"), (7, 8, "2")]


@pytest.mark.parametrize("run", ["baseline", "ahc_only", "callhome_params", "ami_params", "dihard_params"])
def test_a_real_meeting_comes_out_as_in_the_published_code(run):
    folder = golden("vbx")
    expected = json.loads((folder / "expected.json").read_text())[run]
    model, given, first = (np.load(folder / f"{name}.npz") for name in ("model", "ES2005a_input", "ES2005a_baseline"))
    backend = Backend(*(model[key] for key in ("mean1", "lda", "mean2", "plda_mean", "plda_transform", "plda_psi")))
    vectors = backend.unit_vectors(given["xvectors"].astype(float))
    assert ahc.calibrated_threshold(vectors) == pytest.approx(expected["calibrated_threshold"], abs=1e-5)

    settings = None
    if run != "ahc_only":
        settings = VbSettings(*(expected["params"][key] for key in ("Fa", "Fb", "loopP", "init_smoothing")))
        posteriors, bounds = refine(backend.whitened(vectors), backend.between, first["ahc_labels"], settings)
        theirs = np.load(folder / f"ES2005a_{run}.npz")
        np.testing.assert_allclose(posteriors, theirs["gamma"], atol=1e-6)
        assert bounds == pytest.approx(theirs["elbo"].tolist(), abs=1e-4)

    segments = as_segments(given["segments"], label_windows(given["xvectors"], backend, settings))
    (official,) = read_rttm(folder / f"ES2005a_{run}.rttm").values()
    np.testing.assert_allclose([each[:2] for each in segments], [each[:2] for each in official], atol=2e-6)
    assert adjusted_rand_score([each[2] for each in segments], [each[2] for each in official]) == 1
    found = diarization_scores(read_rttm(folder / "ES2005a_ref.rttm"), {"ES2005a": segments})
    assert found["der"] == pytest.approx(expected["der"]["collar0"]["der"], abs=1e-4)
    assert found["cder"] == 100 * expected["cder"]
