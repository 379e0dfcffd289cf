"""`leitai score restoration`, against the official tool's answers and on files that it scores wrongly."""

import csv
import json

import numpy as np
import pytest
import soundfile
import torch

from leitai.metrics.speech_quality import pesq_score
from leitai.metrics.word_accuracy import Heard, error_rate, normalized
from leitai.restoration.judging import Judge
from leitai.restoration.reports import format_scores, summarize
from local.espeak import Synthesizer, Voice
from tests.helpers import golden, leitai, needs_whisper

OFFICIAL_KEYS = {"PESQ": "pesq", "ESTOI": "estoi", "SIG": "sig", "BAK": "bak", "OVRL": "dnsmos", "P808_MOS": "p808"}


def official(name):
    with (golden("restoration") / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def assert_official(found, row):
    wanted = {ours: float(row[theirs]) for theirs, ours in OFFICIAL_KEYS.items() if row[theirs]}
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, abs=0.002)


@pytest.fixture(scope="module")
def judge():
    return Judge("none")


@pytest.fixture(scope="module")
def speech():
    text = "Please call the doctor tomorrow morning, and tell him that the children are at school."
    return np.rint(Synthesizer().speak(text, "en-us", Voice("m3", 50, 160), 16000) * 16384) / 32768


def test_scores_equal_the_official_tools(judge):
    folder = golden("restoration")
    for row in official("expected.tsv")[:9]:
        assert_official(judge(folder / row["reference"], folder / row["file"]), row)


def test_other_lengths_levels_and_channels_equal_the_official_tools(judge, tmp_path):
    folder = golden("restoration")
    noisy, rate = soundfile.read(folder / "degraded" / "01_noise.flac")
    stereo = np.stack([noisy, 0 * noisy], axis=1)
    estimates = (noisy[:-22050], np.pad(noisy, (0, 22050)), 0.1 * noisy, np.pad(noisy, (882, 0)), stereo)
    for estimate, row in zip(estimates, official("edge_cases.tsv"), strict=False):
        soundfile.write(tmp_path / "x.wav", estimate, rate, "FLOAT")
        assert_official(judge(folder / "clean" / "01_noise.flac", tmp_path / "x.wav"), row)


def test_word_errors_equal_the_official_tools():
    for row in official("wer_cases.tsv"):
        said, heard = (Heard(row[f"{side}_language"], row[f"{side}_text"]) for side in ("ref", "hyp"))
        assert (normalized(said.text), normalized(heard.text)) == (row["ref_normalised"], row["hyp_normalised"])
        assert error_rate(said, heard) == pytest.approx(float(row["error"]), abs=1e-4)


@pytest.mark.parametrize(
    ("said", "heard", "rate"),
    [("", "", 0), ("", "thanks", 1), ("It's well-known!", "its wellknown", 0), ("a b", "a c d e f", 1)],
)
def test_a_files_word_error_is_at_most_one(said, heard, rate):
    assert error_rate(Heard("en", said), Heard("en", heard)) == rate


def test_a_file_that_cannot_be_scored_is_named_and_gets_the_lowest_score(tmp_path, speech):
    ref, hyp = tmp_path / "ref", tmp_path / "hyp"
    for folder in (ref, hyp):
        folder.mkdir()
        soundfile.write(folder / "short.wav", speech[8000:9600], 16000)
    for name in ("good 好", "silent", "missing", "empty", "nan"):
        soundfile.write(ref / f"{name}.wav", speech, 16000)
    soundfile.write(hyp / "good 好.flac", speech, 16000)
    soundfile.write(hyp / "silent.wav", 0 * speech, 16000)
    soundfile.write(hyp / "nan.wav", speech * np.nan, 16000, "FLOAT")
    (hyp / "empty.wav").touch()
    (tmp_path / "kinds.csv").write_text("File,Kind\nref/good 好.wav,noise + reverb\nsilent,noise\n", encoding="utf-8")
    options = ("--whisper", "none", "--json", "--groups", tmp_path / "kinds.csv")
    found = json.loads(leitai("score", "restoration", ref, hyp, *options, ok=False).stdout)
    assert set(found["failed"]) == {"short", "silent", "missing", "empty", "nan"} and found["wacc"] is None
    assert (found["pesq"], found["estoi"]) == pytest.approx(((4.6439 + 5) / 6, 1 / 6), abs=1e-3)
    assert {kind: own["files"] for kind, own in found["by_kind"].items()} == {"noise": 2, "reverb": 1}


def test_folders_without_a_name_in_common_are_refused(tmp_path, speech):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        soundfile.write(tmp_path / name / f"{name}.wav", speech, 16000)
    assert "share no file name" in leitai("score", "restoration", tmp_path / "a", tmp_path / "b", ok=False).stderr


def test_pesq_takes_a_long_file_with_many_pauses(speech):
    long = np.tile(np.pad(speech[4000:12000], (0, 8000)), 80)
    assert pesq_score(long, long, 16000) == pytest.approx(4.6439, abs=1e-3)


def test_gains_are_paired_and_a_file_without_a_reference_has_only_dnsmos():
    before = [{"name": str(n), "kinds": ["noise"], "problems": [], "pesq": 1.0 + n, "dnsmos": 2.0} for n in range(3)]
    before.append({"name": "blind", "kinds": ["other"], "problems": [], "dnsmos": 2.0})
    after = [{**row, **{key: row[key] + 0.5 for key in ("pesq", "dnsmos") if key in row}} for row in before]
    found = summarize(after, "none", before)
    assert found["gain_intervals"] == {"pesq": [0.5, 0.5], "dnsmos": [0.5, 0.5]}
    assert "2.00 -> 2.50" in format_scores(found, "dev") and found["by_kind"]["other"]["pesq"] is None


def test_whisper_misses_what_is_cut_and_repeats_its_guesses_at_chinese(tmp_path, speech):
    needs_whisper()
    soundfile.write(tmp_path / "whole.wav", speech, 16000)
    soundfile.write(tmp_path / "half.wav", speech[: len(speech) // 2], 16000)
    judge = Judge("tiny")
    row = judge(tmp_path / "whole.wav", tmp_path / "half.wav")
    assert row["said"].language == "en" and "morning" in row["said"].text and 10 < row["wacc"] < 70
    mandarin = Synthesizer().speak("今天早上老师和学生一起去北京，晚上回家吃饭", "cmn", Voice("f3", 50, 150), 16000)
    judge.whisper.model.detect_language = lambda **_: torch.tensor(
        [judge.whisper.model.generation_config.lang_to_id["<|zh|>"]]
    )
    first, second = (judge.whisper(mandarin, 16000) for _ in range(2))
    assert first == second and first.language == "zh" and first.text
