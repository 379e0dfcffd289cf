"""Stage 1 of diarization, on users' tables and folders."""

from pathlib import Path

import lhotse
import numpy as np
import pytest
import soundfile

from leitai.data.corpus import ReadOptions
from leitai.data.manifests import read_cuts
from leitai.data.readers import read_corpus
from leitai.data.rttm import read_rttm, recording_names, write_rttm
from leitai.data.summary import read_summary
from leitai.dialogues.pieces import listed_spans
from leitai.dialogues.references import read_reference
from leitai.errors import UserError
from tests.helpers import DIARIZATION_LAYOUTS, beeps, prepared_dialogues, write_table

TURNS = [(0.5, 3.0, 0), (3.2, 6.0, 1), (5.0, 9.5, 0)]


def talks(folder, count=6, names=lambda talk: (f"p{talk}a", f"p{talk}b")):
    """Ten-second recordings, and a table's row for each of their turns."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for talk in range(count):
        soundfile.write(folder / f"talk {talk}.wav", beeps(300, 10, seed=talk), 16000)
        rows += [{"file": f"talk {talk}.wav", "start": s, "end": e, "speaker": names(talk)[who]} for s, e, who in TURNS]
    return rows


def turns_of(rows, file):
    return [(row["start"], row["end"], row["speaker"]) for row in rows if row["file"] == file]


def all_references(manifests):
    folder = manifests / "dialogues"
    summary = read_summary(folder)
    return {
        name: (split, segments)
        for split in summary["sets"]
        for name, segments in read_reference(folder, split, summary["references"][0]).items()
    }


@pytest.mark.parametrize("form", ["turns", "rttm beside", "folder", "rttm apart", "kaldi rttm", "kaldi segments"])
def test_every_form_of_a_corpus_gives_the_same_conversations(form, tmp_path):
    folder = tmp_path / "corpus"
    rows = talks(folder)
    files = {f"talk_{talk}": f"talk {talk}.wav" for talk in range(6)}
    expected = {name: turns_of(rows, file) for name, file in files.items()}
    if form == "turns":
        write_table(folder / "index.tsv", rows)
    if form in ("rttm beside", "folder"):
        for file in files.values():
            write_rttm((folder / file).with_suffix(".rttm"), {"any_id": turns_of(rows, file)})
    if form == "rttm beside":
        write_table(folder / "index.tsv", [{"file": file} for file in files.values()])
    if form in ("rttm apart", "kaldi rttm"):
        write_rttm(folder / ("rttm" if "kaldi" in form else "labels/all.rttm"), expected)
    if "kaldi" in form:
        (folder / "wav.scp").write_text("".join(f"{name} {file}\n" for name, file in files.items()))
    if form == "kaldi segments":
        lines = [(f"{name}-{start}", name, start, end, who) for name in files for start, end, who in expected[name]]
        (folder / "segments").write_text("".join("{} {} {} {}\n".format(*line) for line in lines))
        (folder / "utt2spk").write_text("".join(f"{line[0]} {line[4]}\n" for line in lines))

    found = all_references(prepared_dialogues(folder, tmp_path / "manifests"))
    assert {name: segments for name, (_, segments) in found.items()} == expected
    assert sorted(split for split, _ in found.values()) == ["dev", "test", *["train"] * 4]


def test_the_networks_get_solo_stretches_and_labelled_chunks(tmp_path):
    write_table(tmp_path / "index.tsv", talks(tmp_path))
    manifests = prepared_dialogues(tmp_path / "index.tsv", tmp_path / "manifests")
    (whole,) = read_cuts(manifests / "dialogues", ["dev"])
    lhotse.validate(whole)
    assert [(s.start, s.end) for s in whole.supervisions] == [turn[:2] for turn in TURNS]
    solos = read_cuts(manifests / "utterances", ["dev"])
    assert [(cut.start, cut.end, cut.supervisions[0].speaker[-1]) for cut in solos] == [
        (0.5, 3, "a"),
        (3.2, 5, "b"),
        (6, 9.5, "a"),
    ]
    chunks = read_cuts(manifests / "chunks", ["dev"])
    assert [(cut.start, cut.end) for cut in chunks] == [(0, 8), (2, 10)]
    assert listed_spans(chunks[1].supervisions[0].custom["speech"]).tolist() == [[-1.5, 1], [1.2, 4], [3, 7.5]]
    assert "test" not in read_summary(manifests / "chunks")["sets"]


def test_recordings_that_share_a_speaker_share_a_split(tmp_path):
    write_table(tmp_path / "index.tsv", talks(tmp_path, 12, lambda talk: (f"host{talk // 2}", f"guest{talk}")))
    found = all_references(prepared_dialogues(tmp_path / "index.tsv", tmp_path / "manifests"))
    assert all(found[f"talk_{talk}"][0] == found[f"talk_{talk + 1}"][0] for talk in range(0, 12, 2))
    assert {split for split, _ in found.values()} == {"train", "dev", "test"}


def test_roles_are_not_taken_for_people(tmp_path, capsys):
    write_table(tmp_path / "index.tsv", talks(tmp_path, names=lambda _: ("agent", "caller")))
    manifests = prepared_dialogues(tmp_path / "index.tsv", tmp_path / "manifests")
    assert read_summary(manifests / "utterances")["sets"]["train"]["speakers"] == 8
    assert "another person in each" in capsys.readouterr().out


def test_an_unusable_recording_keeps_its_reference(tmp_path):
    rows = [{**row, "split": ["dev", "test", "test", *["train"] * 3][i // 3]} for i, row in enumerate(talks(tmp_path))]
    write_table(tmp_path / "index.tsv", [*rows[:6], {**rows[6], "start": "", "end": "", "speaker": ""}, *rows[9:]])
    (tmp_path / "talk 1.wav").write_bytes(b"")
    write_rttm(tmp_path / "talk 2.rttm", {"talk_2": [(start, start + end, str(who)) for start, end, who in TURNS]})
    manifests = prepared_dialogues(tmp_path / "index.tsv", tmp_path / "manifests")
    assert not read_cuts(manifests / "dialogues", ["test"]) and len(all_references(manifests)) == 6
    problems = (manifests / "problems.txt").read_text()
    assert "is empty" in problems and "end times where durations belong" in problems


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: [{**row, "split": ["train", "dev"][i % 2]} for i, row in enumerate(rows)], "in another split"),
        (lambda rows: [{**row, "split": "test"} for row in rows], "--model"),
        (lambda rows: [{"file": row["file"]} for row in rows[::3]], "nothing says who speaks"),
        (lambda rows: [{**rows[0], "speaker": ""}, *rows[1:]], "line 2: a turn needs a speaker"),
        (lambda rows: [*rows[:2], {**rows[2], "end": 4.5}, *rows[3:]], "line 4: .* not a duration"),
        (lambda rows: [rows[0], {**rows[1], "start": ""}, *rows[2:]], "line 3: .* no start"),
        (lambda rows: [{"file": row["file"], "end": 5} for row in rows[::3]], "diarized whole"),
        (lambda rows: rows[:3], "too few recordings"),
    ],
)
def test_faults_of_a_table_are_named(tmp_path, change, message):
    write_table(tmp_path / "index.tsv", change(talks(tmp_path)))
    with pytest.raises(UserError, match=message):
        prepared_dialogues(tmp_path / "index.tsv", tmp_path / "manifests")


def test_without_training_everything_is_decoded_even_unlabelled(tmp_path):
    talks(tmp_path / "blind", 2)
    manifests = prepared_dialogues(tmp_path / "blind", tmp_path / "manifests", training=False)
    test = read_summary(manifests / "dialogues")["sets"]["test"]
    assert (test["labelled"], test["seconds"]) == ([], {"talk_0": 10, "talk_1": 10})


def test_single_voices_are_split_into_pairs_at_least(corpus, tmp_path):
    write_table(corpus.table, [{"file": row["file"], "speaker": row["speaker"]} for row in corpus.rows[:24]])
    manifests = prepared_dialogues(corpus.folder, tmp_path / "manifests")
    sets = read_summary(manifests / "utterances")["sets"]
    assert {split: sets[split]["speakers"] for split in sets} == {"train": 4, "dev": 2, "test": 2}
    assert not (manifests / "dialogues").exists()


def celebrities(folder, pattern):
    for speaker in (12, 15):
        path = folder / pattern.format(speaker)
        path.parent.mkdir(parents=True)
        soundfile.write(path, beeps(500), 16000)
    return read_corpus(folder, ReadOptions(label=""), DIARIZATION_LAYOUTS)


def test_voxceleb_and_cn_celeb_add_speakers_to_training_under_their_own_names(tmp_path):
    vox = celebrities(tmp_path / "vox2", "dev/aac/id000{}/video/00001.wav")
    chinese = celebrities(tmp_path / "cn", "data/id000{}/speech-01-001.flac")
    write_table(tmp_path / "own" / "index.tsv", talks(tmp_path / "own"))
    manifests = prepared_dialogues(tmp_path / "own", tmp_path / "manifests", more_speakers=[vox, chinese])
    summary = read_summary(manifests / "utterances")
    assert (summary["sets"]["train"]["speakers"], summary["outside_data"]) == (8 + 4, ["VoxCeleb", "CN-Celeb"])
    with pytest.raises(UserError, match="has the same audio"):
        prepared_dialogues(tmp_path / "own", tmp_path / "again", more_speakers=[vox, vox])


def test_files_of_one_name_get_ids_that_differ():
    files = ["a/x.wav", "b/x.wav", "b/y z.wav", "b/v.wav", "b/v.mp3", "a/w.wav", "b/w.wav", "b/w.mp3"]
    names = recording_names([Path("/data", file) for file in files])
    assert names[:5] == ["a_x", "b_x", "y_z", "v.wav", "v.mp3"] and len(set(names)) == len(files)


def test_times_survive_an_rttm_exactly(tmp_path):
    rng = np.random.default_rng(0)
    starts, durations = rng.uniform(0, 2000, 500).round(3).tolist(), rng.uniform(0, 12, 500).round(2).tolist()
    segments = [(start, start + duration, "a") for start, duration in zip(starts, durations, strict=True)]
    write_rttm(tmp_path / "x.rttm", {"x": segments})
    assert read_rttm(tmp_path / "x.rttm") == {"x": segments}


def test_an_rttm_that_a_system_left_beside_the_audio_does_not_replace_the_tables_turns(tmp_path):
    rows = talks(tmp_path, 1)
    write_rttm(tmp_path / "talk 0.rttm", {"talk_0": [(0, 1, "speaker1")]})
    manifests = prepared_dialogues(write_table(tmp_path / "turns.tsv", rows), tmp_path / "manifests", training=False)
    assert all_references(manifests) == {"talk_0": ("test", turns_of(rows, "talk 0.wav"))}


def test_kaldis_placeholder_speakers_are_no_labels_and_no_recording_is_dropped(tmp_path):
    talks(tmp_path / "kaldi", 3)
    (tmp_path / "kaldi" / "wav.scp").write_text("".join(f"r{talk} talk {talk}.wav\n" for talk in range(3)))
    (tmp_path / "kaldi" / "segments").write_text("r0-1 r0 0 4\nr1-1 r1 2 9\n")
    (tmp_path / "kaldi" / "utt2spk").write_text("r0-1 r0\nr1-1 r1\n")
    manifests = prepared_dialogues(tmp_path / "kaldi", tmp_path / "manifests", training=False)
    test = read_summary(manifests / "dialogues")["sets"]["test"]
    assert (test["labelled"], list(test["seconds"])) == ([], ["r0", "r1", "r2"])


def test_an_empty_rttm_is_a_reference_without_speech(tmp_path):
    talks(tmp_path / "corpus" / "wav", 2)
    write_rttm(tmp_path / "corpus" / "rttm" / "talk 0.rttm", {"talk_0": [(1, 2, "a")]})
    write_rttm(tmp_path / "corpus" / "rttm" / "talk 1.rttm", {})
    manifests = prepared_dialogues(tmp_path / "corpus", tmp_path / "manifests", training=False)
    assert all_references(manifests) == {"talk_0": ("test", [(1, 2, "a")]), "talk_1": ("test", [])}


def test_more_speakers_cannot_bring_the_test_set_in_unnoticed(tmp_path, capsys):
    rows = talks(tmp_path / "own")
    write_table(
        tmp_path / "own" / "index.tsv", [{**row, "split": ["test", "train"][i > 2]} for i, row in enumerate(rows)]
    )
    (tmp_path / "link").symlink_to(tmp_path / "own")
    talks(tmp_path / "copy", 1)

    def prepare_with(folder):
        table = write_table(tmp_path / "more.tsv", [{"file": f"{folder}/talk 0.wav", "speaker": "p0a"}])
        prepared_dialogues(tmp_path / "own", tmp_path / f"with_{folder}", [read_corpus(table, ReadOptions(label=""))])

    with pytest.raises(UserError, match="has the same audio"):
        prepare_with("link")
    prepare_with("copy")
    assert "names held-out speakers (p0a)" in capsys.readouterr().out


def test_single_voices_that_are_only_decoded_are_all_test(corpus, tmp_path):
    write_table(corpus.table, [{"file": row["file"], "speaker": row["speaker"]} for row in corpus.rows[:9]])
    sets = read_summary(prepared_dialogues(corpus.folder, tmp_path / "manifests", training=False) / "utterances")[
        "sets"
    ]
    assert {split: sets[split]["speakers"] for split in sets} == {"test": 3}
