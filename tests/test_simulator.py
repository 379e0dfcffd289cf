import itertools

import numpy as np
import pytest
import soundfile

from leitai.augment.waveform import reverberation_seconds, room_response
from leitai.config import merged, read_yaml
from leitai.data.rttm import read_rttm
from leitai.dialogues.simulator import Scenes, SimulationConfig, pairs, simulate
from leitai.dialogues.tape import Take, Tape
from leitai.dialogues.turn_taking import Placed, record
from leitai.errors import UserError
from tests.helpers import DIARIZATION_CONF, beeps, prepared_dialogues, write_table

RATE = 16000


def config(**changes):
    return SimulationConfig(**merged(read_yaml(DIARIZATION_CONF / "shared" / "simulation.yaml"), changes))


def test_lengths_gaps_and_short_turns_are_ramcs():
    rng = np.random.default_rng(0)
    drawn = [segment for _ in range(100) for segment in itertools.islice(config().turns.segments(rng), 500)]
    speakers, gaps, lengths = np.array(drawn).T
    changes = np.diff(speakers, prepend=1) != 0
    assert np.percentile(lengths, [5, 25, 50, 75, 95]) == pytest.approx([0.44, 1.01, 2.06, 3.92, 6.86], rel=0.04)
    assert changes.mean() == pytest.approx(0.45, abs=0.01)
    assert np.median(gaps[changes]) == pytest.approx(0.14, abs=0.02)
    assert np.median(gaps[~changes]) == pytest.approx(0.49, abs=0.02)
    alone = np.append(changes[1:], True)[changes]
    assert (alone & (lengths[changes] < 1)).mean() == pytest.approx(0.277, abs=0.015)


def test_half_of_the_pairs_are_of_one_gender_and_everyone_speaks():
    genders = {f"s{number}": "mf"[number < 3] for number in range(10)}
    drawn = list(itertools.islice(pairs(genders, np.random.default_rng(0)), 20))
    assert sum(genders[first] == genders[second] for first, second in drawn) == 10
    assert {first for first, _ in drawn} == set(genders) and all(first != second for first, second in drawn)


def test_a_tape_gives_speech_of_the_wanted_length_and_never_repeats():
    spoken, pause = beeps(500, 2.0), np.zeros(2 * RATE, np.float32)
    tape = Tape([Take(np.concatenate([pause, spoken, pause, spoken, pause]), RATE)])
    pieces = list(iter(lambda: (piece := tape(0.6)) is not None and piece.tolist(), False))
    assert 3 < sum(map(len, pieces)) / RATE + 0.8 < 5
    for piece in np.array(pieces[0]), np.array(pieces[-1]):
        assert 0.35 < len(piece) / RATE < 0.75 and piece[0] == 0 == piece[-1]
        assert min(np.abs(piece[:800]).max(), np.abs(piece[-800:]).max()) > 0.5


def test_both_voices_pass_through_the_same_room():
    rng, click = np.random.default_rng(0), np.ones(1, np.float32)
    room = room_response(0.3, RATE, rng)
    heard = record([Placed(0, click, 0), Placed(RATE, click, 1)], room, rng.standard_normal(99), 120, RATE, rng)
    assert np.corrcoef([heard[:4000], heard[RATE : RATE + 4000], room[:4000]]).min() > 0.9999
    assert reverberation_seconds(room, RATE) == pytest.approx(0.3, rel=0.15)


def test_test_dialogues_take_test_rooms_and_no_hall(tmp_path):
    rooms = {"small": (0.2, "train"), "hall": (2.0, "train"), "other": (0.45, "test")}
    for name, (rt60, _) in rooms.items():
        soundfile.write(tmp_path / f"{name}.wav", room_response(rt60, RATE, np.random.default_rng(0)) / 2, RATE)
    write_table(tmp_path / "index.tsv", [{"file": f"{name}.wav", "split": split} for name, (_, split) in rooms.items()])
    rng = np.random.default_rng(0)
    for split, rt60 in (("train", 0.2), ("dev", 0.2), ("test", 0.45)):
        assert {len(Scenes(config(), None, tmp_path, split).room(rng)) - 1 for _ in range(8)} == {rt60 * RATE}
    with pytest.raises(UserError, match="rings for over"):
        Scenes(config(rt60=[0.05, 0.1]), None, tmp_path, "train").room(rng)


def test_a_simulated_corpus_is_repeatable_and_its_labels_are_where_its_voices_are(tmp_path):
    hz = {f"s{number}": 400 + 300 * number for number in range(6)}
    for name, own in hz.items():
        soundfile.write(tmp_path / f"{name}.wav", beeps(own, 20), RATE)
    splits = dict(zip(hz, ["train", "train", "dev", "dev", "test", "test"], strict=True))
    write_table(
        tmp_path / "index.tsv", [{"file": f"{name}.wav", "speaker": name, "split": splits[name]} for name in hz]
    )
    voices = prepared_dialogues(tmp_path / "index.tsv", tmp_path / "manifests") / "utterances"
    for name in ("once", "again"):
        simulate(voices, config(most_repeats=2, rt60=[0.1, 0.1], snr_db=[30, 30]), None, None, tmp_path / name)
    for file in (tmp_path / "once").rglob("*.flac"):
        assert file.read_bytes() == (tmp_path / "again" / file.parent.name / file.name).read_bytes()
        samples, _ = soundfile.read(file)
        for start, end, speaker in read_rttm(file.with_suffix(".rttm"))[file.stem]:
            spectrum = np.abs(np.fft.rfft(samples[round(start * RATE) : round(end * RATE)], 16 * RATE))
            assert spectrum.argmax() / 16 == pytest.approx(hz[speaker], abs=30) and splits[speaker] == file.parent.name
    manifests = prepared_dialogues(tmp_path / "once", tmp_path / "simulated")
    assert sorted(path.name for path in manifests.iterdir() if path.is_dir()) == ["chunks", "dialogues"]
