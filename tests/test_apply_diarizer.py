"""`leitai apply` with the demo's diarization model, on the recordings that break other tools."""

import json
import sys

import numpy as np
import pytest
import soundfile
import soxr

from leitai.audio import AudioSource
from leitai.data.rttm import read_rttm, write_rttm
from leitai.diarization.diarizer import Diarizer
from leitai.diarization.listening import Heard, listen
from leitai.diarization.recording import Recording
from leitai.diarization.settings import METHODS, Settings, SpeakerCount
from leitai.metrics.diarization import diarization_scores
from local.ramc.layout import read_transcript
from local.ramc.submission import validate
from tests.helpers import ROOT, leitai, run

RATE = 16000
NAME = "CTS-CN-F2F-2019-11-15-1"


@pytest.fixture(scope="module")
def demo(demos):
    return demos["ramc_diarization"]


@pytest.fixture(scope="module")
def diarizer(demo):
    return Diarizer(demo.exp / "model")


@pytest.fixture(scope="module")
def talk(demo):
    """A test recording's samples, and what each of its two speakers says."""
    samples, _ = soundfile.read(demo.corpus / "MDT2021S003" / "WAV" / f"{NAME}.wav")
    said = {}
    for line in read_transcript(demo.corpus / "MDT2021S003" / "TXT" / f"{NAME}.txt"):
        said.setdefault(line.speaker, []).append(samples[round(line.start * RATE) : round(line.end * RATE)])
    return samples, [np.concatenate(parts) for speaker, parts in said.items() if speaker != "G00000000"]


@pytest.fixture
def diarize(diarizer, tmp_path):
    """Every method's segments, each checked as a submission is."""

    def found(samples, speakers="free"):
        soundfile.write(tmp_path / "x.wav", samples, RATE)
        answers = diarizer(AudioSource(str(tmp_path / "x.wav")), METHODS, SpeakerCount.parse(speakers))
        for segments in filter(None, answers.values()):
            write_rttm(tmp_path / "x.rttm", {"x": segments})
            validate(tmp_path / "x.rttm", {"x": len(samples) / RATE})
        return answers

    return found


def speakers_in(segments):
    return len({speaker for _, _, speaker in segments})


def test_silence_hiss_and_a_few_samples_hold_no_speech(diarize):
    for samples in (np.zeros(5 * RATE), np.random.default_rng(0).normal(0, 0.02, 5 * RATE), np.full(100, 0.1)):
        assert not any(diarize(samples).values())


def test_music_alone_is_hardly_taken_for_speech(diarize):
    times = np.arange(RATE // 2) / RATE
    chords = [np.sin(2 * np.pi * 220 * 2 ** (np.array([[0], [4], [7]]) / 12 + n % 5 / 6) * times) for n in range(40)]
    music = np.concatenate([chord.sum(axis=0) * np.exp(-3 * times) / 8 for chord in chords])
    assert all(sum(end - start for start, end, _ in segments) < 2 for segments in diarize(music).values())


@pytest.mark.parametrize("speakers", ["free", "2"])
def test_a_third_of_a_second_gives_one_speaker_at_most(diarize, talk, speakers):
    assert all(speakers_in(segments) <= 1 for segments in diarize(talk[1][0][:4800], speakers).values())


def test_one_speaker_stays_one(diarize, talk):
    found = diarize(talk[1][0])
    assert speakers_in(found["short_phrase"]) == speakers_in(found["vbx"]) == 1


def test_a_clip_of_15_seconds_tells_its_two_speakers_apart(diarize, talk):
    first, second = talk[1]
    clip = np.concatenate([first[: 5 * RATE], second[: 7 * RATE], first[5 * RATE : 8 * RATE]])
    truth = {"x": [(0, 5, "a"), (5, 12, "b"), (12, 15, "a")]}
    assert diarization_scores(truth, {"x": diarize(clip)["short_phrase"]}, collar=0.25)["der"] < 10


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_forced_count_is_kept(diarize, talk, count):
    found = diarize(talk[0], str(count))
    assert {speakers_in(segments) for method, segments in found.items() if method != "fusion"} == {count}


def test_81_minutes_without_a_pause(diarizer, talk, tmp_path):
    soundfile.write(tmp_path / "x.wav", np.concatenate([voice[: 10 * RATE] for voice in talk[1]]), RATE)
    (networks,), frames = diarizer.networks, 81 * 6000
    heard, rng = listen(AudioSource(str(tmp_path / "x.wav")), networks.frontends), np.random.default_rng(0)
    long = {key: np.resize(rows, (frames, rows.shape[1])) for key, rows in heard.features.items()}
    long[networks.embedder.frontend] += rng.random((frames, 80), np.float32) / 2
    recording = Recording(networks, Heard(frames / 100, long), diarizer.card["tuned_seconds"])
    recording.speech[:] = 1
    found = recording.diarize("short_phrase", Settings(**diarizer.card["settings"]["short_phrase"]), SpeakerCount())
    assert speakers_in(found) == 2 and sum(end - start for start, end, _ in found) > 0.99 * 81 * 60


def test_apply_gives_stage_5s_answer_as_rttm_or_json_and_goes_past_a_bad_file(demo, talk, tmp_path):
    (tmp_path / "in").mkdir()
    soundfile.write(tmp_path / "in" / "我的 talk.wav", talk[0], RATE)
    soundfile.write(tmp_path / "in" / "stereo.flac", soxr.resample(np.stack([talk[0]] * 2, 1), RATE, 44100), 44100)
    soundfile.write(tmp_path / "in" / "quiet.wav", np.zeros(RATE), RATE)
    (tmp_path / "in" / "broken.wav").write_text("no audio")
    done = leitai("apply", demo.exp, tmp_path / "in", "--out", tmp_path / "out", ok=False)
    assert "broken.wav is truncated, damaged" in done.stderr and "no speech was found" in done.stderr
    assert done.stdout == "".join(path.read_text() for path in sorted((tmp_path / "out").iterdir()))
    assert (tmp_path / "out" / "quiet.rttm").read_text() == ""
    found, expected = read_rttm(tmp_path / "out"), read_rttm(demo.exp / "decode" / "test" / "hyp.rttm")[NAME]
    assert found["我的_talk"] == expected
    assert diarization_scores({"stereo": expected}, found)["der"] < 3
    assert "exists" in leitai("apply", demo.exp, tmp_path / "in", "--out", tmp_path / "out", ok=False).stderr

    options = ["--json", "--speakers", "1", "--method", "ahc"]
    answer = json.loads(leitai("apply", demo.exp, tmp_path / "in" / "stereo.flac", *options).stdout)
    assert list(answer) == ["file", "segments"] and {each["speaker"] for each in answer["segments"]} == {"speaker1"}


def test_the_wrong_option_or_folder_is_named(demo, model):
    audio = demo.corpus / "MDT2021S003" / "WAV" / f"{NAME}.wav"
    assert "nearest is 'vbx'" in leitai("apply", demo.exp, audio, "--method", "vb", ok=False).stderr
    assert "one part of a model" in leitai("apply", demo.exp / "embedding", audio, ok=False).stderr
    assert "is a model for classification" in leitai("apply", model, audio, "--speakers", "2", ok=False).stderr


def test_diarizing_needs_no_torch():
    check = "import sys, leitai.commands.apply_diarizer; assert not {'torch', 'lhotse'} & set(sys.modules)"
    run(sys.executable, "-c", check, cwd=ROOT)
