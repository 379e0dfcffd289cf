"""The restoration demo, and its model on the audio that users complain of elsewhere."""

import json
import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile

from leitai.restoration.measuring import look_ahead_ms
from leitai.runtime.frontend import resample
from leitai.runtime.limiter import Limiter
from leitai.runtime.restorer import Restorer
from tests.helpers import ROOT, leitai, named_recipe, results, run, steps

RATE = 44100


@pytest.fixture(scope="module")
def demo(demos):
    return demos["ccf_restoration"]


@pytest.fixture(scope="module")
def restorer(demo):
    return Restorer(demo.exp / "model")


@pytest.fixture(scope="module")
def speech(demo):
    return soundfile.read(demo.corpus / "dev_v1" / "clean" / "0001.wav", dtype="float32")[0]


def level_db(found, given):
    return 20 * np.log10(found.std() / given.std())


def test_the_demo_learns_and_its_submission_gives_its_score(demo):
    dev = results(demo.exp)["sets"]["dev"]
    assert dev["pesq"] > dev["input"]["pesq"] + 0.15 and dev["estoi"] > dev["input"]["estoi"]
    folders = (demo.corpus / "dev_v1" / "clean", demo.exp / "submission" / "outputs")
    found = json.loads(leitai("score", "restoration", *folders, "--whisper", "none", "--json").stdout)
    assert (found["pesq"], found["dnsmos"]) == pytest.approx((dev["pesq"], dev["dnsmos"]), abs=1e-3)
    document = (demo.exp / "submission" / "system_description.md").read_text(encoding="utf-8")
    assert "the model is causal" in document and "23.2 ms" in document and "The demo" in document


def test_a_blind_set_is_restored_whole_and_its_bad_file_counts_and_is_named(demo, speech, tmp_path):
    noisy = tmp_path / "blind" / "noisy"
    noisy.mkdir(parents=True)
    for name in "ab":
        soundfile.write(noisy / f"{name}.wav", speech, RATE)
    (noisy / "c.wav").write_text("no audio")
    options = ["--corpus", noisy.parent, "--model", demo.exp, "--work-dir", tmp_path / "w", "--pairs", 1, "--nj", 1]
    done = named_recipe("ccf_restoration", *options, ok=False)
    exp = tmp_path / "w" / "exp" / "blind_decoded_by_demo"
    assert done.returncode == 3 and "lacks 1 output(s)" in done.stdout + done.stderr
    assert sorted(file.name for file in (exp / "submission" / "outputs").iterdir()) == ["a.wav", "b.wav"]
    found = results(exp)["sets"]["test"]
    assert (found["files"], list(found["failed"]), found["estoi"]) == (3, ["blind/noisy/c.wav"], None)


def test_dev_is_not_submitted_in_place_of_an_unusable_test_set(demo, tmp_path):
    for name in ("dev", "test"):
        (tmp_path / "c" / name / "noisy").mkdir(parents=True)
    shutil.copy(demo.corpus / "dev_v1" / "noisy" / "0001.wav", tmp_path / "c" / "dev" / "noisy")
    (tmp_path / "c" / "test" / "noisy" / "1.wav").write_text("no audio")
    options = ["--corpus", tmp_path / "c", "--model", demo.exp, "--work-dir", tmp_path / "w", "--nj", 1]
    assert "nothing to submit" in named_recipe("ccf_restoration", *options, ok=False).stderr


def test_a_second_run_skips_everything(demo):
    again = run("bash", ROOT / "run.sh", "--recipe", "ccf_restoration", "--work-dir", demo.work)
    assert not steps(again, "running") and steps(again, "skipped")[-1] == "7"


@pytest.mark.parametrize("rate", [8000, 44100, 48000, 96000])
def test_blocks_of_any_size_give_the_whole_files_output(restorer, speech, rate):
    audio = resample(speech, RATE, rate)[None]
    whole = restorer(audio, rate)
    assert whole.shape == audio.shape and abs(level_db(whole, audio)) < 2
    assert np.corrcoef(whole[0], audio[0])[0, 1] > 0.95
    for size in (rate // 20, 127):
        blocks = np.split(audio, range(size, audio.shape[1], size), axis=1)
        np.testing.assert_allclose(np.concatenate(list(restorer.restore(blocks, rate, 1)), axis=1), whole, atol=1e-4)


@pytest.mark.parametrize("samples", [1, 441, 512, 513, 45159])
@pytest.mark.parametrize("rate", [8000, 44100, 96000])
def test_any_length_is_kept_and_silence_stays_silent(restorer, speech, samples, rate):
    found = restorer(np.stack([speech[3000 : 3000 + samples], np.zeros(samples, np.float32)]), rate)
    assert found.shape == (2, samples) and np.isfinite(found).all() and not found[1].any()


def test_quiet_speech_is_treated_as_loud_speech_is(restorer, speech):
    np.testing.assert_allclose(100 * restorer(speech[None] / 200, RATE), restorer(speech[None] / 2, RATE), atol=2e-3)


def test_speech_survives_a_drop_in_level_and_a_knock(restorer, speech):
    knock = np.random.default_rng(0).normal(0, 0.3, 400).astype(np.float32)
    for before in (speech, knock):
        found = restorer(np.concatenate([before, speech / 20, speech / 20])[None], RATE)[0]
        assert level_db(found[len(before) :], speech / 20) > -6


def test_it_looks_no_further_ahead_than_its_frame(restorer, speech):
    assert 0 < look_ahead_ms(restorer, speech) <= restorer.card["delay_ms"] < 25


def test_peaks_are_turned_down_and_not_cut():
    tone = np.sin(np.arange(RATE) / 20).astype(np.float32)[None]
    assert np.array_equal(Limiter(RATE)(0.99 * tone), 0.99 * tone)
    limiter = Limiter(RATE)
    found = np.concatenate([limiter(block) for block in np.split(2 * tone, 100, axis=1)], axis=1)
    assert np.abs(found).max() < 1 and found[0, 200:] == pytest.approx(tone[0, 200:], abs=0.01)


def test_memory_does_not_grow_with_the_audio(restorer, speech):
    tracemalloc.start()
    total = sum(block.shape[1] for block in restorer.restore([speech[None]] * 60, 48000, 1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 60 * len(speech) and peak < 2 * total


def test_apply_keeps_each_files_form_reports_bad_ones_and_overwrites_nothing(demo, speech, tmp_path):
    given, out = tmp_path / "in", tmp_path / "out"
    (given / "子 folder").mkdir(parents=True)
    soundfile.write(given / "a.wav", np.stack([speech, speech / 4], axis=1), 48000, "PCM_24")
    soundfile.write(given / "子 folder" / "a.flac", speech, 8000)
    soundfile.write(given / "a.ogg", speech, RATE)
    soundfile.write(given / "nan.wav", np.append(np.tile(speech, 3), np.nan), RATE, "FLOAT")
    (given / "empty.wav").touch()
    done = leitai("apply", demo.exp, given, "--out", out, "--json", "--strength", "0", ok=False)
    assert "nan.wav holds samples that are not numbers" in done.stderr and "empty.wav is empty" in done.stderr
    written = {str(file) for file in out.rglob("*") if file.is_file()}
    assert written == {json.loads(line)["outputs"][0] for line in done.stdout.splitlines()}
    assert written == {str(out / name) for name in ("a.wav", "a.ogg.wav", "子 folder/a.flac")}
    for name in ("a.wav", "子 folder/a.flac"):
        (ours, rate), (theirs, their_rate) = (soundfile.read(folder / name) for folder in (out, given))
        assert rate == their_rate and np.array_equal(ours, theirs)
    assert "exists" in leitai("apply", demo.exp, given / "a.wav", "--out", given, ok=False).stderr
    assert "--out" in leitai("apply", demo.exp, given / "a.wav", ok=False).stderr
    assert "from 0" in leitai("apply", demo.exp, given / "a.wav", "--out", out, "--strength", "50", ok=False).stderr
    leitai("apply", demo.exp, given / "子 folder", "--out", tmp_path / "wide", "--rate", "16000")
    assert soundfile.info(tmp_path / "wide" / "a.flac").frames == 2 * len(speech)


def test_pcm_comes_out_while_it_goes_in_and_without_torch(demo, restorer, speech):
    pcm = np.rint(np.stack([speech, speech / 2], axis=1) * 32767).astype("<i2")
    program = "import sys; sys.modules['torch'] = None; from leitai.cli import main; main()"
    command = [sys.executable, "-c", program, "apply", demo.exp, "-", "--pcm-format", "s16le,44100,2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, cwd=ROOT) as process:
        process.stdin.write(pcm.tobytes()[:4097])
        first = process.stdout.read(2048)
        rest = process.communicate(pcm.tobytes()[4097:])[0]
    found = np.frombuffer(first + rest, "<i2").reshape(-1, 2).T / 32768
    assert first and process.returncode == 0
    np.testing.assert_allclose(found, restorer(pcm.T / np.float32(32768), RATE), atol=2e-4)
