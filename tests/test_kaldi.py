import shlex

import numpy as np
import pytest
import soundfile

from leitai.audio import AudioSource, inspect_audio
from leitai.data.corpus import Utterance
from leitai.data.features import store_features
from leitai.data.kaldi_export import export_kaldi
from leitai.data.manifests import cuts_with_audio, label_of, make_cut, read_cuts
from leitai.errors import UserError
from leitai.runtime.frontend import Frontend
from tests.helpers import beeps, prepared, write_table


def kaldi_folder(corpus, **files):
    """data/all below the corpus, with paths from the corpus's root as Kaldi recipes have them."""
    folder = corpus.folder / "data" / "all"
    folder.mkdir(parents=True, exist_ok=True)
    lines = {"wav.scp": "{utt} {file}", "utt2spk": "{utt}\t{speaker} ", "utt2lang": "{utt}  {label}", **files}
    for name, line in lines.items():
        text = "".join(dict.fromkeys(line.format(**row) + "\r\n\r\n" for row in corpus.rows))
        (folder / name).write_text(text, encoding="utf-8-sig", newline="")
    return folder


def test_a_data_directory_is_read_and_split(corpus, tmp_path):
    cuts = read_cuts(prepared(kaldi_folder(corpus, text="{utt} 你好"), tmp_path / "out"))
    assert {cut.id: label_of(cut) for cut in cuts} == {row["utt"]: row["label"] for row in corpus.rows}
    assert {cut.supervisions[0].text for cut in cuts} == {"你好"}


def test_a_speakers_attribute_can_be_the_label(corpus, tmp_path):
    folder = kaldi_folder(corpus, spk2gender="{speaker} g{fold}")
    assert {label_of(cut) for cut in read_cuts(prepared(folder, tmp_path / "out", label="gender"))} == {
        "g0",
        "g1",
        "g2",
    }
    with pytest.raises(UserError, match="The nearest is 'gender'"):
        prepared(folder, tmp_path / "out", label="gendre")


def test_segments_may_name_a_channel(corpus, tmp_path):
    call = np.stack([beeps(400), beeps(2000)])
    soundfile.write(corpus.folder / "call.wav", call.T, 16000, "FLOAT")
    folder = kaldi_folder(corpus, **{"wav.scp": "call call.wav", "segments": "{utt} call 0.5 -1 1"})
    _, audio = next(cuts_with_audio(read_cuts(prepared(folder, tmp_path / "out"))))
    assert np.array_equal(audio, call[1:, 8000:])


def test_commands_run_only_when_asked_for(corpus, tmp_path):
    command = f"{{utt}} cd {shlex.quote(str(corpus.folder))}; touch ran; cat {{file}} |"
    folder = kaldi_folder(corpus, **{"wav.scp": command})
    with pytest.raises(UserError, match=r"wav\.scp line 1 is a command.*--allow-commands"):
        prepared(folder, tmp_path / "out")
    assert not (corpus.folder / "ran").exists()
    cut, audio = next(cuts_with_audio(read_cuts(prepared(folder, tmp_path / "out", allow_commands=True))))
    assert np.array_equal(audio[0], soundfile.read(corpus.folder / "audio" / f"{cut.id}.wav")[0])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"wav.scp": "same {file}"}, r"wav\.scp line 3: the id 'same' is repeated"),
        ({"segments": "{utt} other 0 1"}, r"segments line 1: the recording 'other' is not in wav\.scp"),
        ({"segments": "{utt} {utt} 0"}, "segments line 1: expected"),
        ({"utt2spk": "x{utt} {speaker}"}, "'low0-0' is not in .*utt2spk"),
    ],
)
def test_faults_are_named(corpus, tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        prepared(kaldi_folder(corpus, **files), tmp_path / "out")


def test_export_then_import_gives_the_same_data(corpus, tmp_path):
    (corpus.folder / "odd one.pcm").write_bytes((beeps(400) * 32767).astype("<i2").tobytes())
    corpus.rows[0]["file"] = "odd one.pcm"
    write_table(corpus.table, [{**row, "start": 0.1, "end": 0.55} for row in corpus.rows])
    first = prepared(corpus.folder, tmp_path / "first")
    export_kaldi(first, tmp_path / "kaldi")
    second = prepared(tmp_path / "kaldi", tmp_path / "second")

    def content(manifests, split):
        items = cuts_with_audio(read_cuts(manifests, [split]))
        return [(c.id, label_of(c), c.supervisions[0].speaker, c.supervisions[0].text, a.tolist()) for c, a in items]

    for split in ("train", "dev", "test"):
        assert content(first, split) == content(second, split)
    assert "low0 low0-0 low0-1 low0-2" in (tmp_path / "kaldi" / "dev" / "spk2utt").read_text().splitlines()
    with pytest.raises(UserError, match="not empty"):
        export_kaldi(first, tmp_path / "kaldi")


@pytest.mark.parametrize("speakers", [("1", "10"), ("a", "a-a"), ("a b", "a_b")])
def test_an_export_keeps_names_apart_and_sorts_as_kaldi_needs(corpus, tmp_path, speakers):
    for name, speaker, hz in zip(("x 1.wav", "x_1.wav"), speakers, (300, 500), strict=True):
        soundfile.write(corpus.folder / name, beeps(hz), 16000)
        corpus.rows.append({**corpus.rows[0], "utt": f"{speaker}_z", "file": name, "speaker": speaker, "split": "dev"})
    export_kaldi(prepared(write_table(corpus.table, corpus.rows), tmp_path / "out"), tmp_path / "kaldi")
    utt2spk, wav_scp, segments = (
        [line.split(maxsplit=2) for line in (tmp_path / "kaldi" / "dev" / name).read_text().splitlines()]
        for name in ("utt2spk", "wav.scp", "segments")
    )
    assert utt2spk == sorted(utt2spk) == sorted(utt2spk, key=lambda pair: pair[::-1])
    assert len({speaker for _, speaker in utt2spk}) == 5
    assert len(wav_scp) == len({recording for _, recording, _ in segments}) == 11


def test_the_front_end_cannot_contradict_a_segments_channel(tmp_path):
    soundfile.write(tmp_path / "call.wav", np.stack([beeps(300), beeps(900)], axis=1), 16000)
    source = AudioSource(str(tmp_path / "call.wav"))
    cuts = [make_cut(Utterance("a", source, "line 1", channel=0), "call", inspect_audio(source))]
    store_features(cuts, Frontend(channel=0), False, tmp_path / "agreeing", job=1)
    with pytest.raises(UserError, match=r"'a' channel 0, but frontend\.channel is 1"):
        store_features(cuts, Frontend(channel=1), False, tmp_path / "other", job=1)
