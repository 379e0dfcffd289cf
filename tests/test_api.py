"""The Python interface, and one clip in every format through every task."""

import json
import sys
from functools import cache

import numpy as np
import pytest
import soundfile
import soxr

import leitai
from leitai.metrics.separation import si_sdr_table
from tests import helpers
from tests.helpers import MODELS, beeps, melody

PAUSE = np.random.default_rng(0).normal(0, 0.003, 16000).astype(np.float32)
CLIPS = {
    "model": beeps(1100),
    "diarizer": np.concatenate([PAUSE, beeps(470, 5), PAUSE, beeps(1800, 5), PAUSE]),
    "recognizer": melody("高低低中"),
    "detector": beeps(400, 2),
    "restorer": beeps(400),
    "separator": beeps(200) + beeps(2000, seed=1),
}
FORMATS = [
    ("wav", "PCM_U8", 8000, 1),
    ("wav", "PCM_16", 11025, 2),
    ("wav", "PCM_24", 44100, 1),
    ("wav", "FLOAT", 48000, 2),
    ("flac", "PCM_16", 22050, 1),
    ("mp3", "MPEG_LAYER_III", 32000, 2),
    ("opus", "OPUS", 48000, 1),
    ("m4a", None, 44100, 2),
    ("pcm", "PCM_16", 24000, 2),
]


@cache
def expected(kind):
    return leitai.load(MODELS / kind)(CLIPS[kind], 16000)


@pytest.mark.parametrize("kind", CLIPS)
@pytest.mark.parametrize(("suffix", "subtype", "rate", "channels"), FORMATS)
def test_the_same_clip_in_any_format_works_in_every_task(tmp_path, kind, suffix, subtype, rate, channels):
    audio, path = np.tile(soxr.resample(CLIPS[kind], 16000, rate), (channels, 1)), tmp_path / f"一 段.{suffix}"
    if subtype:
        soundfile.write(path, audio.T, rate, subtype, format={"pcm": "RAW", "opus": "OGG"}.get(suffix))
    else:
        helpers.write_encoded(path, audio, rate)
    found, clean = leitai.load(MODELS / kind, pcm_format=f"s16le,{rate},{channels}")(path), expected(kind)
    if kind == "diarizer":
        assert [turn.speaker for turn in found] == [turn.speaker for turn in clean] == ["speaker1", "speaker2"]
        np.testing.assert_allclose([turn[:2] for turn in found], [turn[:2] for turn in clean], atol=0.2)
    elif kind == "detector":
        assert {event.kind for event in found} & {event.kind for event in clean}
    elif kind in ("restorer", "separator"):
        samples = found.samples if kind == "separator" else np.atleast_2d(found.samples.T)[:1]
        assert found.sample_rate == rate and samples.shape[1] / rate == pytest.approx(1, abs=0.03)
        heard = soxr.resample(samples.T, rate, 16000).T[:, :15000]
        assert si_sdr_table(np.atleast_2d(clean.samples)[:, :15000], heard).diagonal().min() > 8
    else:
        assert found[0] == clean[0] == {"model": "mid", "recognizer": "高低低中"}[kind]


@pytest.mark.parametrize("kind", ["model", "diarizer", "recognizer", "detector"])
def test_a_call_gives_what_apply_prints(tmp_path, kind):
    soundfile.write(tmp_path / "x.wav", CLIPS[kind], 16000, "FLOAT")
    printed, found = (
        json.loads(helpers.leitai("apply", MODELS / kind, tmp_path / "x.wav", "--json").stdout),
        expected(kind),
    )
    if kind == "model":
        assert found.scores == pytest.approx(printed["scores"])
    else:
        items = found.words if kind == "recognizer" else found
        listed = printed[{"diarizer": "segments", "recognizer": "words", "detector": "events"}[kind]]
        assert [item._asdict() for item in items] == list(map(pytest.approx, listed))


def test_no_task_imports_torch():
    script = (
        "import sys, numpy, leitai\n"
        "for folder in sys.argv[1:]: leitai.load(folder)(numpy.sin(numpy.arange(32000) / 3), 16000)\n"
        "sys.exit(bool({'torch', 'lhotse'} & sys.modules.keys()))"
    )
    assert helpers.run(sys.executable, "-c", script, *(MODELS / kind for kind in CLIPS)).returncode == 0


def test_arrays_as_libraries_give_them():
    restorer, clip = leitai.Restorer(str(MODELS / "restorer")), CLIPS["restorer"]
    for array in (np.rint(clip * 32768).astype(np.int16), clip.astype(float)[:, None], np.stack([clip, clip])):
        for given in (array, array.T):
            found = restorer(given, 16000).samples
            assert found.shape == given.shape
            np.testing.assert_allclose(
                found.T.flat[:16000] if len(found) > 2 else found[0], expected("restorer").samples, atol=2e-3
            )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((beeps(400),), "needs its sample_rate"),
        ((beeps(400), 16), "a rate of 16 Hz"),
        ((beeps(400) * 32768, 16000), "divide them by 32768"),
        ((beeps(400) * np.nan, 16000), "not within"),
        ((np.zeros(0), 16000), "shape"),
        ((np.zeros((500, 80)), 16000), "80 channels"),
        ((np.zeros(16000, np.int64), 16000), "int64"),
        (("absent.wav",), "cannot be opened"),
        (("absent.wav", 8000), "is for an array"),
    ],
)
def test_input_that_cannot_be_meant(arguments, message):
    with pytest.raises(leitai.UserError, match=message):
        leitai.load(MODELS / "model")(*arguments)


def test_options_and_the_wrong_model():
    assert {turn.speaker for turn in leitai.Diarizer(MODELS / "diarizer")(CLIPS["diarizer"], 16000, speakers=1)} == {
        "speaker1"
    }
    assert leitai.Recognizer(MODELS / "recognizer")(melody("中高"), 16000, search="ctc_greedy").text == "中高"
    with pytest.raises(leitai.UserError, match="for classification, and not for recognition"):
        leitai.Recognizer(MODELS / "model")
    with pytest.raises(leitai.UserError, match="one part of a model"):
        leitai.load(MODELS / "diarizer" / "embedding")
