import os

import numpy as np
import pytest

from leitai.data.extractors import default_backend, extractor
from leitai.data.feature_store import FeatureStore
from leitai.data.features import store_features
from leitai.data.manifests import cuts_with_audio, job_cuts, read_cuts, share_of_job
from leitai.errors import UserError
from leitai.runtime.frontend import Frontend, normalized
from tests.helpers import beeps

FRONTENDS = [
    Frontend(),
    Frontend(num_bins=40, frame_length_ms=20, window="hamming", spectrum="magnitude", low_hz=0),
    Frontend(sample_rate=8000, num_bins=40, high_hz=3700),
]


def signal(frontend):
    """Tones, noise and digital silence."""
    return np.concatenate([beeps(700, 1.003, frontend.sample_rate), np.zeros(900, np.float32)])


@pytest.mark.parametrize("frontend", FRONTENDS)
def test_lhotse_gives_the_numbers_that_decoding_uses(frontend):
    np.testing.assert_allclose(
        extractor(frontend, "lhotse")(signal(frontend)), frontend.fbank(signal(frontend)), atol=5e-3
    )


@pytest.mark.parametrize("frontend", FRONTENDS)
def test_kaldifeat_is_preferred_and_agrees(frontend):
    if not os.environ.get("LEITAI_REQUIRE_KALDIFEAT"):
        pytest.importorskip("kaldifeat", reason="utils/install_kaldifeat.sh builds it")
    assert default_backend() == "kaldifeat"
    found = extractor(frontend)(signal(frontend))
    np.testing.assert_allclose(found, extractor(frontend, "lhotse")(signal(frontend)), atol=5e-3)
    np.testing.assert_allclose(found, frontend.fbank(signal(frontend)), atol=5e-3)


def test_channel_choice():
    call = np.stack([beeps(400), beeps(2000)])
    assert np.array_equal(Frontend(channel=1).waveform(call, 16000), call[1])
    assert np.array_equal(Frontend().waveform(call, 16000), call.mean(axis=0))
    assert np.array_equal(Frontend(channel=1).waveform(call[:1], 16000), call[0])
    with pytest.raises(UserError, match="channels are 0 to 1"):
        Frontend(channel=2).waveform(call, 16000)


def test_resampling_keeps_the_pitch():
    frontend = Frontend(sample_rate=8000, num_bins=40)
    samples = frontend.waveform(beeps(1000, rate=44100)[None], 44100)
    assert len(samples) == 8000
    assert frontend.bin_centres_hz()[frontend.fbank(samples).max(axis=0).argmax()] == pytest.approx(1000, abs=40)


def test_voice_activity_drops_pauses_even_when_speech_is_rare():
    pause = np.random.default_rng(0).standard_normal(20 * 16000).astype(np.float32) * 1e-3
    pause[1000] = 1.0
    speech = np.sin(np.arange(8000, dtype=np.float32)) * 0.1
    kept = Frontend(vad=True).waveform(np.concatenate([pause, speech, pause[2000:]])[None], 16000)
    assert 0.7 <= len(kept) / 16000 < 1
    assert len(Frontend(vad=True).waveform(np.zeros((1, 16000), np.float32), 16000)) == 16000


@pytest.mark.parametrize("seconds", [0.001, 0.5, 3])
def test_fixed_length_crops(seconds):
    samples = beeps(500, seconds)
    cropped = Frontend(crop_seconds=1).waveform(samples[None], 16000)
    assert len(cropped) == 16000 and np.array_equal(cropped[: len(samples)], samples[:16000])


def test_jobs_store_everything_once_in_a_few_files(lab, tmp_path):
    cuts, frontend = read_cuts(lab.manifests), Frontend(num_bins=24)
    for job in (1, 2, 3):
        assert [c.id for c in job_cuts(lab.manifests, None, job, 3)] == [c.id for c in share_of_job(cuts, job, 3)]
        store_features(job_cuts(lab.manifests, None, job, 3), frontend, True, tmp_path, job)
    store = FeatureStore(tmp_path)
    store.check(len(cuts))
    assert len(list(tmp_path.iterdir())) == 7
    for cut, audio in cuts_with_audio(cuts):
        np.testing.assert_allclose(store.features(cut.id), frontend.fbank(audio[0]), atol=0.02)
        assert np.array_equal(store.waveform(cut.id), audio[0])
    os.truncate(tmp_path / "archive.2.bin", 100)
    with pytest.raises(UserError, match="truncated"):
        store.check(len(cuts))


@pytest.mark.parametrize(("mode", "removes_channel"), [("mean", True), ("root", True), ("level", False)])
def test_normalisation_removes_loudness_and_perhaps_the_channel(mode, removes_channel):
    features = np.random.default_rng(0).uniform(5, 20, (50, 40)).astype(np.float32)
    plain = normalized(features, mode)
    assert plain.dtype == np.float32 and plain.std() > 1
    assert normalized(features + 3, mode) == pytest.approx(plain, abs=1e-4)
    assert np.allclose(normalized(features + np.linspace(0, 4, 40), mode), plain, atol=1e-4) == removes_channel
