"""The separation demo, and its model on the audio that users complain of elsewhere."""

import json
import shutil
import tracemalloc

import numpy as np
import pytest
import soundfile

from leitai.commands import audio_outputs
from leitai.errors import UserError
from leitai.metrics.separation import best_order, si_sdr_table
from leitai.runtime.continuity import Joiner
from leitai.runtime.frontend import resample
from leitai.runtime.separator import Separator, microphones
from local.ccf_separation.demo import tune
from tests.helpers import ROOT, beeps, leitai, named_recipe, results, run, steps

RATE = 16000


@pytest.fixture(scope="module")
def demo(demos):
    return demos["ccf_separation"]


@pytest.fixture(scope="module")
def separator(demo):
    return Separator(demo.exp / "model")


@pytest.fixture(scope="module")
def mixture(demo):
    return soundfile.read(demo.corpus / "test" / "sample-000001" / "mixture.wav", dtype="float32")[0]


@pytest.fixture(scope="module")
def pair(demo):
    return soundfile.read(next(demo.corpus.rglob("mixture-M1.wav")), dtype="float32")[0].T


def recipe(demo, *options, **settings):
    return run("bash", ROOT / "run.sh", "--recipe", "ccf_separation", "--work-dir", demo.work, *options, **settings)


def test_the_demo_learns_and_its_submission_gives_its_score(demo):
    sets = results(demo.exp)["sets"]
    assert sets["test_release"]["si_sdr_i"] > 5 and sets["test_2mic"]["si_sdr_i"] > 3
    folders = (demo.corpus / "test", demo.exp / "submission" / "outputs" / "test_release" / "test")
    found = json.loads(leitai("score", "sisdr", *folders, "--json").stdout)
    assert found["si_sdr"] == pytest.approx(sets["test_release"]["si_sdr"], abs=1e-3)
    document = (demo.exp / "submission" / "system_description.md").read_text(encoding="utf-8")
    assert "20 of 20 points" in document and "The demo" in document


def test_dev_is_not_submitted_in_place_of_an_unusable_test_set(demo, tmp_path):
    for name in ("dev", "test"):
        shutil.copytree(demo.corpus / "test" / "sample-000001", tmp_path / "c" / name / "sample-000001")
    (tmp_path / "c" / "test" / "sample-000001" / "mixture.wav").write_text("no audio")
    options = ["--corpus", tmp_path / "c", "--model", demo.exp, "--work-dir", tmp_path / "w", "--nj", 1]
    assert "nothing to submit" in named_recipe("ccf_separation", *options, ok=False).stderr


def test_a_second_run_skips_everything(demo):
    again = recipe(demo)
    assert not steps(again, "running") and steps(again, "skipped")[-1] == "7"


def test_the_classical_method_runs_to_a_submission_and_never_replaces_a_trained_model(demo):
    assert "holds a trained model" in recipe(demo, "--classical", "--tag", demo.exp.name, ok=False).stderr
    done = recipe(demo, "--classical", "--mixtures", 0)
    assert "3" not in steps(done, "running") and steps(done, "running")[-1] == "7"
    assert results(demo.exp.with_name("demo_decoded_classical"))["sets"].keys() == {"dev_release", "test_release"}


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 96000])
def test_outputs_sum_to_the_mixture_at_any_rate(separator, mixture, rate):
    audio = resample(mixture, RATE, rate)
    audio = 0.5 * audio + np.random.default_rng(0).normal(0, 0.001, len(audio)).astype(np.float32)
    sources = separator(audio[None], rate)
    np.testing.assert_allclose(sources.sum(axis=0), audio, atol=1e-5)
    if rate > RATE:
        assert si_sdr_table(separator(mixture[None], RATE), resample(sources.T, rate, RATE).T).diagonal().min() > 10


def test_outputs_keep_their_levels_and_never_clip(separator, mixture):
    np.testing.assert_allclose(
        1000 * separator(mixture[None] / 2000, RATE), separator(mixture[None] / 2, RATE), atol=1e-4
    )
    assert np.abs(separator(np.clip(30 * mixture[None], -1, 1), RATE)).max() < 1


@pytest.mark.parametrize(("length", "rate"), [(1, 16000), (5, 48000), (1, 8000), (12 * RATE + 1, 16000)])
@pytest.mark.parametrize("channels", [1, 2])
def test_any_length_comes_back(separator, length, rate, channels):
    audio = np.random.default_rng(0).normal(0, 0.1, (channels, length)).astype(np.float32)
    sources = separator(audio, rate)
    assert sources.shape == (4, length) and np.isfinite(sources).all() and sources.any()
    assert not separator(0 * audio, rate).any()


def test_only_close_microphones_count_as_two(separator, mixture, pair):
    assert np.array_equal(separator(np.stack([mixture, mixture]), RATE), separator(mixture[None], RATE))
    assert np.array_equal(microphones(np.concatenate([pair, pair[::-1]]), RATE), pair)
    assert np.abs(separator(pair, RATE) - separator(pair[:1], RATE)).max() > 1e-3
    np.testing.assert_allclose(separator(pair, RATE).sum(axis=0), pair[0], atol=1e-5)
    for stereo in (np.stack([0 * mixture, mixture]), np.stack([mixture, mixture + beeps(5000, 3) * 3 * mixture.std()])):
        np.testing.assert_allclose(microphones(stereo, RATE), stereo.mean(axis=0, keepdims=True))
    surround = np.concatenate([pair, beeps(5000, 3)[None]])
    np.testing.assert_allclose(microphones(surround, RATE), surround.mean(axis=0, keepdims=True))
    assert np.array_equal(microphones(np.stack([mixture, -mixture]), RATE), mixture[None])


def test_sources_stay_on_their_outputs_through_pauses_whatever_order_the_pieces_have():
    rng = np.random.default_rng(0)
    sources = np.array([np.concatenate([tune(each, rng) for _ in range(10)]) for each in range(4)], np.float32)
    sources[1:3, 5 * RATE : 17 * RATE] = 0  # two of them are silent through whole overlaps, and a whole piece
    joiner, starts = Joiner(RATE, 2 * RATE), range(0, 28 * RATE, 4 * RATE)
    pieces = [sources[rng.permutation(4), start : start + 6 * RATE] for start in starts]
    joined = np.concatenate([joiner(piece, piece is pieces[-1]) for piece in pieces], axis=1)
    np.testing.assert_allclose(joined[best_order(si_sdr_table(sources, joined))], sources, atol=1e-6)


def test_a_long_recording_is_separated_as_a_whole_in_little_memory(separator):
    rng = np.random.default_rng(0)
    sources = np.array([np.concatenate([tune(each, rng) for _ in range(14)]) for each in range(4)], np.float32)
    audio = (sources / sources.std(axis=1, keepdims=True) / 30).sum(axis=0, keepdims=True)
    whole = separator(audio, RATE)
    table = si_sdr_table(sources, whole)
    assert table[range(4), best_order(table)].mean() > 3
    assert np.array_equal(
        np.concatenate(list(separator.separate(np.array_split(audio, 50, axis=1), RATE)), axis=1), whole
    )
    tracemalloc.start()
    length = sum(block.shape[1] for block in separator.separate([audio] * 5, RATE))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 5 * audio.shape[1] and peak < 50e6


def test_apply_writes_folders_that_can_be_scored_and_overwrites_nothing(demo, tmp_path):
    inputs = [demo.corpus / "test"]
    done = leitai("apply", demo.exp, *inputs, "--out", tmp_path, "--json")
    assert json.loads(done.stdout.splitlines()[0])["outputs"][3] == str(tmp_path / "sample-000001" / "source4.wav")
    found = json.loads(leitai("score", "sisdr", demo.corpus / "test", tmp_path, "--json").stdout)
    assert found["si_sdr"] == pytest.approx(results(demo.exp)["sets"]["test_release"]["si_sdr"], abs=1e-3)
    assert len(done.stdout.splitlines()) == 4
    assert (
        "exists"
        in leitai("apply", demo.exp, inputs[0] / "sample-000002" / "mixture.wav", "--out", tmp_path, ok=False).stderr
    )
    assert "--out" in leitai("apply", demo.exp, *inputs, ok=False).stderr


def test_a_bad_file_leaves_no_outputs_and_the_others_go_on(demo, mixture, tmp_path):
    (tmp_path / "in").mkdir()
    soundfile.write(tmp_path / "in" / "会议 1.flac", mixture, RATE)
    soundfile.write(tmp_path / "in" / "nan.wav", np.r_[np.tile(mixture, 6), np.nan], RATE, "FLOAT")
    assert "not numbers" in leitai("apply", demo.exp, tmp_path / "in", "--out", tmp_path / "out", ok=False).stderr
    assert [file.parent.name for file in (tmp_path / "out").rglob("*") if file.is_file()] == ["会议 1"] * 4


def test_a_wav_file_that_its_header_cannot_count_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(audio_outputs, "MOST_WAV_BYTES", 1000)
    with (
        pytest.raises(UserError, match="4 GB"),
        audio_outputs.audio_writer(tmp_path / "a.wav", RATE, 1, "PCM_16") as write,
    ):
        write(np.zeros((1, 1000)))
    assert not list(tmp_path.iterdir())
