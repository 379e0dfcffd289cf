import json

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score, homogeneity_score

from leitai.clustering import ahc, spectral
from leitai.clustering.backend import Backend, estimate_plda
from leitai.clustering.counts import within_count
from leitai.clustering.dover_lap import dover_lap
from leitai.clustering.vb_hmm import VbSettings, _predictions, refine
from leitai.clustering.vbx import as_segments, label_windows
from leitai.data.rttm import read_rttm
from leitai.metrics.diarization import diarization_scores
from leitai.metrics.verification import verification_eer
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


CLUSTERERS = {
    "vbx": lambda x, *count: label_windows(x, PLAIN, VbSettings(), -0.015, *count),
    "ahc": lambda x, *count: label_windows(x, PLAIN, None, -0.015, *count),
    "spectral": lambda x, *count: spectral.cluster(PLAIN.unit_vectors(x), 0.1, *count),
}


@pytest.mark.parametrize("method", CLUSTERERS)
@pytest.mark.parametrize(("fewest", "most", "expected"), [(4, 4, 4), (2, 2, 2), (1, 1, 1), (7, 7, 7), (2, 3, 3)])
def test_a_count_is_kept_above_or_below_the_number_of_clusters(method, fewest, most, expected):
    embeddings, labels = conversation(4)
    found = CLUSTERERS[method](embeddings, fewest, most)
    assert fewest <= len(set(found)) <= most and (method == "spectral" or len(set(found)) == expected)
    finer, coarser = (found, labels) if len(set(found)) >= 4 else (labels, found)
    assert homogeneity_score(coarser, finer) > 0.9


@pytest.mark.parametrize("method", CLUSTERERS)
@pytest.mark.parametrize("windows", [1, 3])
def test_more_speakers_than_windows_gives_each_window_its_own(method, windows):
    assert len(set(CLUSTERERS[method](conversation(1, windows)[0], 5, 5))) == windows


def test_two_speakers_are_kept_out_of_twelve_clusters_and_outliers_are_not_one_of_them():
    embeddings, labels = conversation(2)
    embeddings[::60] = np.random.default_rng(1).standard_normal((10, SIZE))
    scattered = np.where(np.arange(600) % 60, labels, 2 + np.arange(600) // 60)
    assert adjusted_rand_score(labels, within_count(scattered, PLAIN.unit_vectors(embeddings), 2, 2)) > 0.9


@pytest.mark.parametrize(("speakers", "windows"), [(1, 600), (2, 600), (5, 600), (3, 4000)])
def test_spectral_clustering_finds_the_count(speakers, windows):
    embeddings, labels = conversation(speakers, windows)
    assert adjusted_rand_score(labels, CLUSTERERS["spectral"](embeddings)) > 0.97


def test_plda_recovers_the_model_that_made_the_data_from_few_items_a_speaker():
    rng, between = np.random.default_rng(0), np.array([9.0, 2.0, 0.5, 0.0])
    labels = np.arange(4000).repeat(rng.integers(1, 6, 4000))
    mixing = rng.standard_normal((4, 4))
    latent = (rng.standard_normal((4000, 4)) * np.sqrt(between))[labels] + rng.standard_normal((len(labels), 4))
    _, transform, found = estimate_plda(latent @ mixing + 5, labels)
    np.testing.assert_allclose(found, between, rtol=0.08, atol=0.15)
    np.testing.assert_allclose(np.abs(mixing @ transform.T), np.eye(4), atol=0.08)


def test_the_back_end_keeps_what_tells_speakers_apart_and_survives_a_file(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(60).repeat(20)
    voices = np.pad(rng.standard_normal((60, 8)), ((0, 0), (0, 8)))
    embeddings = voices[labels] + rng.standard_normal((1200, 16)) * np.repeat([0.3, 2], 8)
    Backend.estimate(embeddings[:800], labels[:800], size=8).save(tmp_path / "backend")
    vectors = Backend.load(tmp_path / "backend").unit_vectors(embeddings[800:])
    assert verification_eer(vectors, labels[800:]) < 8 and verification_eer(embeddings[800:], labels[800:]) > 25


def test_dover_lap_maps_names_outvotes_an_error_and_keeps_agreed_overlap():
    first = [(0, 10, "a"), (8, 20, "b"), (22, 23, "a")]
    second = [(0, 10, "y"), (8, 20, "x"), (25, 26, "z")]
    third = [(0, 4, "1"), (4, 20, "2"), (22, 23, "1")]
    assert dover_lap([third, first, second]) == [(0, 10, "1"), (8, 20, "2"), (22, 23, "1")]
    assert dover_lap([[], [], third]) == [] == dover_lap([[], []])
