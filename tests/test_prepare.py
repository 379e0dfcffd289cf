import json

import lhotse
import numpy as np
import pytest
import soundfile

from leitai.data.folds import write_folds
from leitai.data.manifests import cuts_with_audio, phones_of, read_cuts
from leitai.data.summary import read_references, read_summary
from leitai.data.units import units_from_text
from leitai.errors import UserError
from tests.helpers import BEEP_HZ, SHARED_DATA, beep_corpus, prepared, write_table


def without(rows, *columns):
    return [{name: cell for name, cell in row.items() if name not in columns} for row in rows]


def speakers_by_split(folder):
    references = read_references(folder)
    return {split: {r.speaker for r in references if r.split == split} for split in ("train", "dev", "test")}


def test_plain_lhotse_reads_the_manifests(corpus, tmp_path):
    cuts = lhotse.load_manifest(prepared(corpus.folder, tmp_path / "out") / "cuts_dev.jsonl.gz")
    lhotse.validate(cuts, read_data=True)
    assert len(cuts) == 9
    assert (cuts[0].supervisions[0].speaker, cuts[0].supervisions[0].custom["fold"]) == ("high0", "0")
    assert phones_of(cuts[0]) == list("high")


def test_segments_cut_the_right_samples(corpus, tmp_path):
    write_table(corpus.table, [{**row, "start": 0.25, "end": 0.5} for row in corpus.rows])
    for cut, audio in cuts_with_audio(read_cuts(prepared(corpus.folder, tmp_path / "out"), ["dev"])):
        assert np.array_equal(audio[0], soundfile.read(corpus.folder / "audio" / f"{cut.id}.wav")[0][4000:8000])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"utt": "low0-0"}, r"line 3: the id 'low0-0' is repeated from .*line 2"),
        ({"speaker": "low2"}, r"speaker 'low2' is in train here and in dev at .*line 3"),
        ({"label": "lwo"}, r"line 3: the dev label 'lwo' is never seen in training. The nearest is 'low'"),
        ({"label": "Low"}, r"line 3: the label 'Low' differs only in case"),
        ({"split": "holdout"}, r"line 3: the split is 'holdout'. Write train, dev or test"),
    ],
)
def test_a_fault_of_the_whole_corpus_stops_the_stage(corpus, tmp_path, change, message):
    corpus.rows[1].update(change)
    write_table(corpus.table, corpus.rows)
    with pytest.raises(UserError, match=message):
        prepared(corpus.folder, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_wrong_and_empty_corpora(corpus, tmp_path):
    (tmp_path / "empty").mkdir()
    for path, message in ((tmp_path / "absent", "does not exist"), (tmp_path / "empty", "is empty")):
        with pytest.raises(UserError, match=f"{path.name} {message}.*--corpus"):
            prepared(path, tmp_path / "out")
    corpus.table.rename(corpus.folder / "list.tsv")
    with pytest.raises(UserError, match=r"Did you mean .*list\.tsv"):
        prepared(corpus.folder, tmp_path / "out")
    (corpus.folder / "audio").rename(corpus.folder / "moved")
    with pytest.raises(UserError, match=r"no train utterance .* has usable audio"):
        prepared(corpus.folder / "list.tsv", tmp_path / "out")


def test_bad_items_are_listed_and_stay_in_the_references(corpus, tmp_path):
    files = [corpus.folder / row["file"] for row in corpus.rows]
    files[0].write_bytes(b"")
    files[1].write_bytes(files[1].read_bytes()[:5000])
    files[2].unlink()
    rows = [{**row, "start": "", "end": ""} for row in corpus.rows]
    rows[3]["end"], rows[4]["start"], rows[4]["end"], rows[5]["end"] = 9, 0.5, 0.2, 1.02
    write_table(corpus.table, rows)
    out = prepared(corpus.folder, tmp_path / "out")
    problems = (out / "problems.txt").read_text().splitlines()
    reasons = ["is empty", "is truncated", "cannot be opened", "past the end", "not a duration"]
    for line, (problem, reason) in enumerate(zip(problems, reasons, strict=True), start=2):
        assert f"line {line}:" in problem and reason in problem
    assert len(read_cuts(out)) == len(rows) - 5
    assert len(read_references(out)) == len(rows)


def test_unlabelled_rows_are_set_aside_without_being_a_problem(corpus, tmp_path):
    corpus.rows[0]["label"] = "-"
    out = prepared(write_table(corpus.table, corpus.rows), tmp_path / "out")
    assert "'low0-0' has no label" in (out / "unlabelled.txt").read_text()
    assert not (out / "problems.txt").exists()


@pytest.mark.parametrize("dropped", [["split"], ["split", "speaker", "fold"]])
def test_without_splits_speakers_are_split_apart_whatever_the_row_order(corpus, tmp_path, dropped):
    rows = without(corpus.rows, *dropped)
    first = speakers_by_split(prepared(write_table(corpus.table, rows), tmp_path / "a"))
    assert first == speakers_by_split(prepared(write_table(corpus.table, rows[::-1]), tmp_path / "b"))
    assert sum(map(len, first.values())) == len(set.union(*first.values()))
    assert {(r.split, r.label) for r in read_references(tmp_path / "a")} == {(s, b) for s in first for b in BEEP_HZ}


def test_a_missing_dev_set_comes_from_train_and_never_from_test(corpus, tmp_path):
    rows = [{**row, "split": "Test" if row["split"] == "test" else "training"} for row in corpus.rows]
    speakers = speakers_by_split(prepared(write_table(corpus.table, rows), tmp_path / "out"))
    assert speakers["test"] == {"low1", "mid1", "high1"} and len(speakers["dev"]) == 3


def test_the_scored_fold_is_in_neither_train_nor_dev(tmp_path):
    rows = beep_corpus(tmp_path / "corpus", speakers=9, clips=1)
    write_folds(prepared(tmp_path / "corpus", tmp_path / "all"), tmp_path / "folds")
    assert (tmp_path / "folds" / "folds.txt").read_text() == "fold1\nfold2\n"
    for fold in (1, 2):
        folder = tmp_path / "folds" / f"fold{fold}"
        ids = {split: {cut.id for cut in read_cuts(folder, [split])} for split in ("train", "dev", "test")}
        assert ids["test"] == {row["utt"] for row in rows if row["fold"] == fold}
        assert ids["dev"] and sum(map(len, ids.values())) == len(rows) == len(set.union(*ids.values()))


def test_faulty_folds_are_named(corpus, tmp_path):
    corpus.rows[0]["fold"] = 2
    for rows, message in ((corpus.rows, "'low0' is in folds 2 and 0"), (without(corpus.rows, "fold"), "'fold' column")):
        with pytest.raises(UserError, match=message):
            write_folds(prepared(write_table(corpus.table, rows), tmp_path / "all"), tmp_path / "folds")


def test_a_later_format_is_refused_by_name(corpus, tmp_path):
    summary = prepared(corpus.folder, tmp_path / "out") / "summary.json"
    summary.write_text(json.dumps({**json.loads(summary.read_text()), "format_version": 99}))
    with pytest.raises(UserError, match=r"format version 99.*Upgrade"):
        read_summary(summary.parent)


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("你好一", "n i3 h ao3 _i i1"),
        ("四十日，女友问", "s ii4 sh iii2 r iiii4 n v3 _i iou3 _u uen4"),
        ("Sấm 2!", "s a m"),
        ("日本酒です", ""),
    ],
)
def test_units_from_text(text, units):
    assert units_from_text(text) == units.split()


@pytest.mark.skipif(not (SHARED_DATA / "lid").exists(), reason="the real language identification data is not here")
def test_real_speech_prepares_whole(tmp_path):
    out = prepared(SHARED_DATA / "lid", tmp_path)
    assert sum(counts["utterances"] for counts in read_summary(out)["sets"].values()) == 967
    assert not (out / "problems.txt").exists()


@pytest.mark.parametrize(
    ("first", "second", "leaks"),
    [
        ({}, {}, True),
        ({}, {"start": 0.1, "end": 0.5}, True),
        ({"speaker": "x"}, {"speaker": "y"}, True),
        ({}, {"split": "train", "fold": 1}, True),
        ({"start": 0, "end": 0.35}, {"start": 0.3, "end": 0.55}, False),
        ({"speaker": "x"}, {"speaker": "y", "start": 0.1, "end": 0.5}, False),
    ],
)
def test_the_same_audio_is_not_in_two_splits_or_folds(corpus, tmp_path, first, second, leaks):
    rows = [{**row, "speaker": "", "start": "", "end": "", "fold": 0} for row in corpus.rows]
    rows[0] |= {"split": "train", **first}
    write_table(corpus.table, [*rows, {**rows[0], "utt": "again", "split": "test", "speaker": "", **second}])
    if leaks:
        with pytest.raises(UserError, match=r"same audio is in another split or fold at .*line 2"):
            prepared(corpus.folder, tmp_path / "out")
    else:
        assert "again" in {reference.utt for reference in read_references(prepared(corpus.folder, tmp_path / "out"))}


@pytest.mark.parametrize(
    ("column", "typed"), [("speaker", "Speaker Name"), ("start", "start_sec"), ("end", "End (s)"), ("split", "set")]
)
def test_a_column_under_another_name_is_not_passed_over(corpus, tmp_path, column, typed):
    rows = [{**row, "start": 0, "end": 0.5} for row in corpus.rows]
    write_table(corpus.table, [{typed if name == column else name: cell for name, cell in r.items()} for r in rows])
    with pytest.raises(UserError, match=f"none called '{column}'"):
        prepared(corpus.folder, tmp_path / "out")
