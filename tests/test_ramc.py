"""What is particular to RAMC: its layout, references, download, allowed data and submission."""

import functools
import http.server
import re
import tarfile
import threading

import numpy as np
import pytest
import soundfile

from leitai.augment.sounds import corpus_name, sound_files
from leitai.data.corpus import ReadOptions
from leitai.data.manifests import read_cuts
from leitai.dialogues.pieces import listed_spans
from leitai.errors import UserError
from leitai.metrics.cder import merged_turns
from local.ramc import layout
from local.ramc.download import fetch
from local.ramc.submission import check_rules, validate
from local.sounds import list_sounds
from tests.helpers import beeps, prepared_dialogues

TRANSCRIPT = """\
[0.678,2.104]\tG00000016\t男,普通话\t爱数智慧语音采集
[2.104,3.000]\tG00000017\t女,普通话\t嗯，[LAUGHTER] 对。
[3.200,3.900]\tG00000000\t无,普通话\t[+]
[4.000,4.500]\tG00000017\t女,普通话\t[*]
[5.000,5.500]\tG00000000\t无,普通话\t[SONANT]
"""
IDS = {"train": "CTS-CN-F2F-2019-11-15-160", "dev": "CTS-CN-F2F-2019-11-15-1422", "test": "CTS-CN-F2F-2019-11-04-3"}


@pytest.fixture
def release(tmp_path):
    root = tmp_path / "ramc"
    for folder in ("DataPartition", "MDT2021S003/WAV", "MDT2021S003/TXT"):
        (root / folder).mkdir(parents=True)
    for split, name in IDS.items():
        (root / "DataPartition" / f"{split}.tsv").write_text(f"/mnt/their/folder\n{name}.wav\t96000\n")
        (root / "MDT2021S003" / "TXT" / f"{name}.txt").write_text(TRANSCRIPT)
        soundfile.write(root / "MDT2021S003" / "WAV" / f"{name}.wav", np.stack([beeps(400, 6)] * 2, axis=1), 16000)
    return root


def read(path):
    return layout.read(path, ReadOptions(label=""))


def test_the_three_references_and_their_rounding(release):
    corpus = read(release)
    found = {
        name: [(s, round(e, 6), who[-2:]) for s, e, who in v[IDS["test"]]] for name, v in corpus.references.items()
    }
    spoken, later = [(0.678, 2.108, "16"), (2.104, 3.004, "17")], (4, 4.5, "17")
    assert found == {
        "dropped": [*spoken, later],
        "baseline": [*spoken, (3.2, 3.9, "00"), later, (5, 5.5, "00")],
        "overlap": [*spoken, (3.2, 3.9, "16"), (3.2, 3.9, "17"), later],
    }
    # The rounding makes the first two overlap by 4 ms, and the second speaker's segments then stay two turns.
    assert len(merged_turns(corpus.references["dropped"][IDS["test"]])["G00000017"]) == 2
    assert {u.recording: u.split for u in corpus.utterances} == {name: split for split, name in IDS.items()}
    second = corpus.utterances[1]
    assert (second.id, second.text) == (f"G00000017_{IDS['train']}_2104_3000", "嗯，[LAUGHTER] 对。")


def test_preparing_it_reports_the_counts_and_known_defects(release, tmp_path, capsys):
    manifests = prepared_dialogues(release, tmp_path / "manifests")
    printed = capsys.readouterr().out
    assert "289" in printed and "23012" in printed and "1422 swap" in printed
    (chunk,) = read_cuts(manifests / "chunks", ["dev"])
    assert listed_spans(chunk.supervisions[0].custom["unsure"]).tolist() == [[3.2, 3.9], [5, 5.5]]


def test_files_as_windows_saves_them_and_either_folder_read_alike(release):
    clean = read(release).references
    for file in [*release.rglob("*.txt"), *release.rglob("*.tsv")]:
        file.write_text("\ufeff" + file.read_text().replace("\t96000", "").rstrip(), newline="\r\n")
    edited = release / "MDT2021S003" / "TXT" / f"{IDS['dev']}.txt"
    edited.write_text(re.sub(r"[^\t\n]*,[^\t\n]*", r'"\g<0>"', TRANSCRIPT))  # a spreadsheet quotes cells with commas
    for path in (release, release / "MDT2021S003", release.parent):
        assert layout.matches(path) and read(path).references == clean


def test_a_broken_release_is_named(release):
    (release / "MDT2021S003" / "TXT" / f"{IDS['dev']}.txt").write_text(TRANSCRIPT + "7.0 8.0 G00000016\n")
    with pytest.raises(UserError, match=r"1422\.txt line 6: expected"):
        read(release)
    (release / "DataPartition" / "dev.tsv").unlink()
    with pytest.raises(UserError, match="Unpack the whole archive"):
        read(release)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_the_download_is_unpacked_and_an_unknown_checksum_only_warns(release, server, tmp_path, capsys):
    with tarfile.open(tmp_path / "ramc.tar.gz", "w:gz") as archive:
        archive.add(release, ".")
    (tmp_path / "to").mkdir()
    with pytest.raises(UserError, match="could not be fetched"):
        fetch(f"{server}/absent.tar.gz", tmp_path / "to" / "corpus")
    fetch(f"{server}/ramc.tar.gz", tmp_path / "to" / "corpus")
    assert read(tmp_path / "to" / "corpus").references == read(release).references
    assert "warning: the archive's sha256" in capsys.readouterr().out

    (tmp_path / "cut.tar.gz").write_bytes((tmp_path / "ramc.tar.gz").read_bytes()[:50_000])
    with pytest.raises(UserError, match="incomplete or damaged"):
        fetch(str(tmp_path / "cut.tar.gz"), tmp_path / "cut")


def test_an_archive_writes_only_into_its_folder(release, tmp_path):
    with tarfile.open(tmp_path / "odd.tar", "w") as archive:
        archive.add(release / "DataPartition" / "dev.tsv", "../escaped")
    with pytest.raises(UserError, match="a path outside it"):
        fetch(str(tmp_path / "odd.tar"), tmp_path / "corpus")
    assert not (tmp_path / "escaped").exists()


def write_sounds(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, beeps(300), 16000)


def listed(kind, corpus, folder):
    list_sounds(kind, corpus, folder, "utf-8")
    return corpus_name(str(folder)), [file.rpartition("/")[2] for file in sound_files(folder)]


def test_musan_gives_noise_music_and_babble_but_no_single_voice(tmp_path):
    write_sounds(tmp_path / "m", ["noise/free/n.wav", "music/fma/m.wav", "speech/librivox/s.wav"])
    (tmp_path / "m" / "music" / "fma" / "ANNOTATIONS").write_text("m pop N someone\n")
    assert listed("noise", tmp_path / "m", tmp_path / "list") == ("MUSAN", ["n.wav", "m.wav", "babble0.wav"])


def test_rirs_noises_gives_small_and_medium_rooms_or_its_noises(tmp_path):
    rooms = [f"simulated_rirs/{size}room/Room001/{size}.wav" for size in ("small", "medium", "large")]
    write_sounds(tmp_path / "r", [*rooms, "pointsource_noises/n.wav"])
    assert listed("rir", tmp_path / "r", tmp_path / "rooms") == ("RIRS_NOISES", ["medium.wav", "small.wav"])
    assert listed("noise", tmp_path / "r", tmp_path / "noises") == ("RIRS_NOISES", ["n.wav"])


def test_the_rules_allow_four_other_corpora_and_no_pretrained_model(tmp_path):
    card = {"data": {"layout": "ramc"}, "outside_data": ["CN-Celeb", "MUSAN", "RIRS_NOISES", "VoxCeleb"]}
    check_rules(card)
    with pytest.raises(UserError, match=r"used the pretrained model x\.onnx"):
        check_rules({**card, "outside_data": ["MUSAN", "the pretrained model x.onnx"]})
    with pytest.raises(UserError, match="used calls"):
        check_rules({**card, "data": {"layout": "table", "name": "calls"}})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("b 1", "b\t1", "line 2 is not ten fields"),
        ("\nS", "\n\nS", "line 2 is not ten fields"),
        ("2.5", "0.0", "line 2 has no length"),
        ("2.5", "9.5", "line 2 .* past the end"),
        ("SPEAKER b", "SPEAKER a", "lacks b"),
    ],
)
def test_a_submission_is_held_to_the_official_scorers_form(tmp_path, old, new, message):
    text = "SPEAKER a 1 0.5 1.0 <NA> <NA> x <NA> <NA>\nSPEAKER b 1 7.0 2.5 <NA> <NA> x <NA> <NA>\n"
    (tmp_path / "s.rttm").write_text(text)
    validate(tmp_path / "s.rttm", {"a": 10, "b": 10})
    (tmp_path / "s.rttm").write_text(text.replace(old, new))
    with pytest.raises(UserError, match=message):
        validate(tmp_path / "s.rttm", {"a": 10, "b": 10})
