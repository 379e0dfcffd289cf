import json

import numpy as np
import pytest
import soundfile

from leitai.data.corpus import ReadOptions
from leitai.data.provenance import check_no_leak
from leitai.data.readers import read_corpus
from leitai.data.speaker_splits import read_speaker_split
from leitai.data.summary import read_summary
from leitai.errors import UserError
from leitai.metrics.cer import tokens
from leitai.recognition.stages.prepare import prepare_recognition
from leitai.recognition.stages.transcripts import read_transcripts
from leitai.recognition.text import TextError, normalized
from local.as70 import markup
from local.as70.official_text import official_reference, without_markup
from local.ramc import text as ramc_text
from tests.helpers import beeps, cases, golden, write_table

LAYOUTS = "local.as70.layout,local.aishell"
CASES = cases("as70_text_cases.jsonl")
# The scripts crash on one line, and double another.
REPRODUCED = [case for case in CASES if not case["official_error"] and case["raw"] != "um/i好的。"]
LINES = {
    "D{}_A.txt": "0.0\t0.9\t我叫<姓名>，今年<年龄>岁。\n1.00004\t1.9\t播放[播放]Hello World\n",
    "D{}_B.txt": "2\t2.9\t嗯/i好。\n",
    "P{}.txt": "3\t3.9\t开/p灯。\n",
}


def release(root, kind="authors", speakers=("0001", "0003", "0060")):
    for speaker in speakers:
        audio, texts = {
            "authors": (f"audio_deid_full/{speaker}/meeting_01.wav", f"updated_annotation_deid_full/{speaker}"),
            "challenge": (f"train/Audio/{speaker}.WAV", f"train/annotation/{speaker}"),
        }[kind]
        (root / audio).parent.mkdir(parents=True, exist_ok=True)
        (root / texts).mkdir(parents=True)
        soundfile.write(root / audio, beeps(400, 4), 16000)
        for name, text in LINES.items():
            name = name.format(speaker)
            (root / texts / (name.lower() if kind == "challenge" else name)).write_text(text)
    return root


def prepared(root, folder, split="", extras=()):
    corpus, *others = (read_corpus(path, ReadOptions(label="", split=split), LAYOUTS) for path in (root, *extras))
    prepare_recognition(corpus, folder, {"demo": False}, markup.spoken, others)
    return {transcript.utt: transcript for transcript in read_transcripts(folder)}


@pytest.mark.parametrize("case", REPRODUCED, ids=lambda case: case["id"])
def test_the_official_reference(case):
    assert without_markup(case["raw"]) == case["markup_removed"]
    assert official_reference(case["raw"], keep_spaces=True) == case["ref_spaces_kept"]
    assert official_reference(case["raw"], keep_spaces=False) == case["ref_spaces_removed"]
    assert len(tokens(case["ref_spaces_kept"])) == case["n_tokens_spaces_kept"]


@pytest.mark.parametrize("case", [c for c in CASES if not c["official_quirk"]], ids=lambda case: case["id"])
def test_the_parser_agrees_wherever_the_official_scripts_are_right(case):
    assert normalized(markup.spoken(case["raw"])) == normalized(case["ref_spaces_kept"])
    assert markup.labels(markup.parse(case["raw"])[0]) == case["labels_inferred"]


@pytest.mark.parametrize(
    ("raw", "meant"),
    [
        ("我叫<姓名>，今年<年龄>岁。", "我叫今年岁"),
        ("<overlap>你先说吧<overlap>好。", "你先说吧好"),
        ("那个/i我想问一下。", "我想问一下"),
        ("我想um/i买菜。", "我想买菜"),
        ("um/i ok", "OK"),
        ("买iPhone/iPad，tcp/ip文档/pdf，60公里/h", "买IPHONE IPAD TCP IP文档PDF 60公里H"),
        (markup.with_marks_apart("放/phello，A/p/rP/bP"), "放HELLO APP"),
        ("你好嗯/i/i再见。", "你好再见"),
        ("呃[呃]/i出发。", "出发"),
        ("我【我】来了，【注】嗯／i我［我］走。", "我来了注我走"),
    ],
)
def test_the_parser_is_right_where_they_are_not(raw, meant):
    assert normalized(markup.spoken(raw)) == meant


@pytest.mark.parametrize(
    ("raw", "fault"),
    [
        ("我[我[我]我]来了。", "inside another"),
        ("我[我来了。", "never closed"),
        ("我]来了。", "closes no bracket"),
        ("我[]来了。", "are empty"),
        ("我/P来了。", "is no mark"),
        ("好，/i走吧。", "follows no character"),
    ],
)
def test_malformed_markup_is_named(raw, fault):
    with pytest.raises(TextError, match=fault):
        markup.spoken(raw)


@pytest.mark.parametrize(("name", "file"), [("challenge", "challenge"), ("paper", "as70_paper")])
def test_the_splits_are_the_published_ones(name, file):
    assert read_speaker_split(name) == read_speaker_split(str(golden("splits") / f"{file}_level_split.json"))


def test_both_releases_give_the_same_manifests(tmp_path, capsys):
    found = prepared(release(tmp_path / "a"), tmp_path / "m")
    assert found == prepared(release(tmp_path / "c", "challenge"), tmp_path / "n")
    assert [utt for utt in found if utt.startswith("0060")] == [
        "0060/command_0003",
        "0060/conversation_A_0000",
        "0060/conversation_A_0001",
    ]
    assert found["0001/conversation_A_0000"].text == "我叫今年岁"
    assert found["0060/conversation_A_0000"].references == {"official": "我叫岁", "corrected": "我叫今年岁"}
    assert found["0060/conversation_A_0001"].references["official"] == "播放Hello World"
    assert found["0003/conversation_A_0001"].references["official"] == "播放HelloWorld"
    assert found["0003/conversation_B_0002"].references["official"] == "好"
    assert found["0060/command_0003"].groups == {"speaker": "0060", "severity": "severe", "scenario": "command"}
    assert ["test", "A", "2", "2940", "0.00", "5.65", "7", "72922"] in map(
        str.split, capsys.readouterr().out.splitlines()
    )


def test_the_papers_split_is_named_and_differs(tmp_path):
    found = prepared(release(tmp_path / "a", speakers=("0051", "0003", "0060")), tmp_path / "m", "paper")
    assert (found["0051/command_0003"].split, found["0060/command_0003"].groups["severity"]) == ("train", "moderate")
    assert json.loads((tmp_path / "m" / "summary.json").read_text())["split"] == "paper"


def test_a_malformed_line_is_reported_with_its_place_and_a_test_line_still_counts(tmp_path):
    root = release(tmp_path / "a")
    for speaker in ("0001", "0060"):
        next(root.rglob(f"P{speaker}.txt")).write_text("\ufeff\r\n3 3.9 开[开灯\r\n")
    found = prepared(root, tmp_path / "m")
    problems = (tmp_path / "m" / "problems.txt").read_text().splitlines()
    assert len(problems) == 2
    assert "P0001.txt line 2" in problems[0]
    assert found["0001/command_0003"].text == ""
    assert found["0060/command_0003"].references["official"] == "开开灯"


def test_a_missing_recording_keeps_its_references(tmp_path):
    root = release(tmp_path / "a", speakers=("0001", "0003", "0051", "0060"))
    (root / "audio_deid_full" / "0060" / "meeting_01.wav").unlink()
    assert prepared(root, tmp_path / "m")["0060/command_0003"].references["official"] == "开灯"
    assert "0060" in (tmp_path / "m" / "problems.txt").read_text()


def test_two_versions_of_a_transcript_and_a_line_without_times_stop(tmp_path):
    root = release(tmp_path / "a")
    (root / "P0001.txt").write_text("开灯\n")
    with pytest.raises(UserError, match="Keep one version"):
        prepared(root, tmp_path / "m")
    (root / "P0001.txt").replace(root / "updated_annotation_deid_full" / "0001" / "P0001.txt")
    with pytest.raises(UserError, match=r"P0001\.txt line 1: expected the start"):
        prepared(root, tmp_path / "m")


def test_aishell_adds_its_training_set_as_outside_data(tmp_path):
    aishell = tmp_path / "x" / "data_aishell"
    (aishell / "transcript").mkdir(parents=True)
    (aishell / "transcript" / "aishell_transcript_v0.8.txt").write_text("BAC1 而 对 楼市\nBAC2 成交\nBAC3 没有 声音\n")
    with pytest.raises(UserError, match="unpack each speaker"):
        prepared(release(tmp_path / "a"), tmp_path / "m", extras=[aishell])
    for path in ("train/S0002/BAC1.wav", "test/S0764/BAC2.wav"):
        (aishell / "wav" / path).parent.mkdir(parents=True)
        soundfile.write(aishell / "wav" / path, np.ones(8000) / 9, 16000)
    found = prepared(tmp_path / "a", tmp_path / "m", extras=[aishell.parent])
    assert (found["BAC1"].split, found["BAC1"].text, "BAC2" in found) == ("train", "而对楼市", False)
    assert json.loads((tmp_path / "m" / "summary.json").read_text())["outside_data"] == ["AISHELL-1"]


def test_an_extra_corpus_cannot_bring_test_audio_into_training(tmp_path):
    root = release(tmp_path / "a")
    table = write_table(tmp_path / "more.tsv", [{"file": "a/audio_deid_full/0060/meeting_01.wav", "text": "好"}])
    with pytest.raises(UserError, match="in dev or test too"):
        prepared(root, tmp_path / "m", extras=[table])


def test_a_model_that_heard_one_split_in_any_way_is_refused_on_the_other(tmp_path):
    root = release(tmp_path / "a", speakers=("0001", "0003", "0051", "0060"))
    soundfile.write(tmp_path / "x.wav", beeps(300, 3), 16000)
    rows = [{"file": "x.wav", "start": n, "end": n + 1, "speaker": f"s{n}", "text": "好"} for n in range(3)]
    prepared(write_table(tmp_path / "own.tsv", rows), tmp_path / "own", extras=[root])
    prepared(root, tmp_path / "paper", "paper")
    with pytest.raises(UserError, match="training speakers are test speakers"):
        check_no_leak({"data": read_summary(tmp_path / "own")}, read_summary(tmp_path / "paper"), "m")


def test_ramcs_tags():
    assert normalized(ramc_text.spoken("对，[LAUGHTER]就是+那个[*]OK吧？")) == "对就是那个OK吧"
    assert ramc_text.spoken("[*]那个") is None
