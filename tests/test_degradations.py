"""The degradation simulator, and the reader of the restoration release."""

import json

import numpy as np
import pytest
import scipy.signal
import soundfile

from leitai.data.corpus import ReadOptions
from leitai.data.readers import read_corpus
from leitai.errors import UserError
from leitai.restoration.codecs import Coding, coded
from leitai.restoration.columns import CLEAN, KIND
from leitai.restoration.degradations import BAND_LIMITERS, band_limited, reverberate, with_noise
from leitai.restoration.simulator import FAMILIES, Simulator, SimulatorConfig
from leitai.restoration.stages.held_out import read_pairs
from leitai.restoration.stages.pairs import make_pairs
from leitai.restoration.stages.prepare import prepare_restoration
from local.espeak import Synthesizer, Voice
from tests.helpers import beeps, golden

RATE = 44100
LAYOUTS = "local.ccf_restoration.layout,leitai.data.audio_folder"


@pytest.fixture(scope="module")
def speech():
    return Synthesizer().speak("今天，老师，回家", "cmn", Voice("m1", 50, 170), RATE)


def test_the_official_chain_is_rebuilt_to_16_bit_rounding():
    def read(name):
        return soundfile.read(golden("restoration") / f"{name}.flac")[0]

    wet, early = reverberate(read("sim/02_dry_input"), read("sim/02_rir_input"), RATE)
    rebuilt = {
        "degraded/01_noise": with_noise(read("clean/01_noise"), read("sim/01_noise_input"), 5),
        "degraded/02_reverb": wet,
        "clean/02_reverb": early,
        "degraded/03_clip": read("clean/03_clip").clip(-0.1, 0.1),
        "degraded/04_band": band_limited(read("clean/04_band"), RATE, 4000, "polyphase"),
    }
    for name, samples in rebuilt.items():
        assert np.abs(samples - read(name)).max() <= 1.01 / 32768, name


def test_pauses_do_not_count_towards_the_snr(speech):
    noise = np.random.default_rng(0).normal(0, 1, 10 * len(speech))
    padded = np.pad(speech, (0, len(speech)))
    levels = [(with_noise(each, noise[: len(each)], 10) - each).std() for each in (speech, padded)]
    assert levels[1] == pytest.approx(levels[0], rel=0.05)


@pytest.mark.parametrize("method", BAND_LIMITERS)
def test_a_band_limit_removes_what_is_above_and_delays_nothing(method):
    low, high = (np.sin(2 * np.pi * hz * np.arange(RATE) / RATE) for hz in (500, 6000))
    assert band_limited(low + high, RATE, 8000, method)[2000:-2000] == pytest.approx(low[2000:-2000], abs=0.02)


@pytest.mark.parametrize("coding", [("mp3", 8), ("mp3", 24), ("mp3", 128), ("opus", 8), ("aac", 8), ("aac", 16)])
def test_coded_speech_differs_and_is_realigned(speech, coding):
    found = coded(speech, RATE, Coding(*coding))
    lag = scipy.signal.correlate(found, speech).argmax() - (len(speech) - 1)
    assert len(found) == len(speech) and abs(lag) <= 6 and 0.001 < (found - speech).std() / speech.std() < 0.8


@pytest.mark.parametrize("family", FAMILIES)
def test_a_seed_gives_the_same_pair_and_silence_stays_finite(speech, family):
    simulator = Simulator(SimulatorConfig(variety=True))
    first, second = (simulator(speech, np.random.default_rng(3), family) for _ in range(2))
    assert np.array_equal(first.degraded, second.degraded) and np.abs(first.degraded).max() < 1
    assert np.array_equal(first.degraded, first.target) == (family == "untouched")
    assert np.isfinite(simulator(0 * speech, np.random.default_rng(3), family).degraded).all()


def test_the_chain_has_the_official_probabilities(speech):
    simulator, rng = Simulator(SimulatorConfig()), np.random.default_rng(0)
    kinds = [kind for _ in range(200) for kind in simulator(speech[4000:9000], rng, "chain").kinds]
    shares = {kind: kinds.count(kind) / 200 for kind in ("reverb", "band limit", "noise")}
    assert shares == pytest.approx({"reverb": 0.5, "band limit": 0.5, "noise": 0.9}, abs=0.09)


def test_a_folder_of_noises_is_split_so_that_the_test_has_unheard_ones(tmp_path):
    for number in range(12):
        soundfile.write(tmp_path / f"{number}.wav", beeps(300, 0.1), 16000)
    noises = [Simulator(SimulatorConfig(noise_corpus=tmp_path), split).noises for split in ("train", "dev", "test")]
    assert list(map(len, noises)) == [8, 2, 2] and len(set().union(*noises)) == 12


@pytest.fixture
def release(tmp_path):
    files = [f"train_v1/{side}/{n:04}.wav" for side in ("clean", "noisy") for n in range(1, 7)]
    files += ["train_v1/encoded/0001.wav", "train_v1/generated/sgmse+/0002.wav", "test_v1/noisy/a b.wav"]
    files += [f"dev_v1/{side}/{n:04}.wav" for side in ("clean", "noisy") for n in (1, 2)]
    for name in files:
        (tmp_path / "ccf" / name).parent.mkdir(parents=True, exist_ok=True)
        rate, seconds = (16000, 1.1) if "noisy/0002" in name else (RATE, 1.0)
        soundfile.write(tmp_path / "ccf" / name, beeps(500, seconds, rate), rate)
    return tmp_path / "ccf"


def held_out(corpus, folder, count=10):
    prepare_restoration([read_corpus(corpus, ReadOptions(""), LAYOUTS)], folder / "manifests", {"demo": False})
    make_pairs(folder / "manifests", folder / "pairs", count, SimulatorConfig())
    return read_pairs(folder / "pairs")


def test_the_releases_pairs_keep_their_names_and_rates_and_a_broken_one_still_counts(release, tmp_path):
    (release / "dev_v1/noisy/0001.wav").write_bytes(b"")
    pairs = held_out(release, tmp_path)
    found = [(pair.set, pair.name, pair.has_reference) for pair in pairs if pair.set != "dev_clean"]
    assert found == [("dev", "0002.wav", True), ("test", "a b.wav", False), ("dev", "", True)]
    assert soundfile.info(pairs[0].file(tmp_path / "pairs", "noisy")).samplerate == 16000


def test_a_version_is_held_out_with_its_clean_file(release, tmp_path):
    pairs = held_out((release / "train_v1").rename(release / "mine"), tmp_path)
    numbers = {name: {pair.utt[-8:] for pair in pairs if pair.set.startswith(name)} for name in ("dev", "test")}
    assert list(map(len, numbers.values())) == [1, 1] and numbers["dev"] != numbers["test"]


def test_a_model_is_not_scored_on_the_training_folder(release, tmp_path):
    corpus = read_corpus(release / "train_v1", ReadOptions(""), LAYOUTS)
    with pytest.raises(UserError, match="no usable dev or test audio"):
        prepare_restoration([corpus], tmp_path / "manifests", {"demo": False}, training=False)


def test_a_list_with_another_machines_paths_finds_the_files(release):
    row = {"clean": "/far/train_v1/clean/0002.wav", "noisy": "D:\\train_v1\\noisy\\0002.wav"}
    listing = release / "train_v1" / "train_v1.jsonl"
    listing.write_text(json.dumps({**row, "other_distortion": ["train_v1/generated/sgmse+/0002.wav"]}) + "\r\n\r\n")
    clean, *versions = read_corpus(listing, ReadOptions(""), LAYOUTS).utterances
    assert [(u.columns[KIND], u.columns[CLEAN]) for u in versions] == [("noisy", clean.id), ("processed", clean.id)]
    assert versions[1].audio.location == str(release / "train_v1/generated/sgmse+/0002.wav")
    listing.write_text(json.dumps(row) + '\n{"clean": "x.wav"}\n')
    with pytest.raises(UserError, match="line 2"):
        read_corpus(listing, ReadOptions(""), LAYOUTS)


def test_clean_speech_gives_the_same_pairs_each_time_from_unheard_speakers(tmp_path):
    for speaker in range(5):
        (tmp_path / "voices" / f"s{speaker}").mkdir(parents=True)
        for number in range(2):
            soundfile.write(tmp_path / "voices" / f"s{speaker}" / f"{number}.flac", beeps(300 + 90 * speaker), 16000)
    first, second = (held_out(tmp_path / "voices", tmp_path / name) for name in "ab")
    tests = [pair for pair in first if pair.set == "test"]
    assert first == second and [pair.kinds for pair in tests[4::5]] == [("coded",), ("processed",)]
    assert len({pair.utt.split("/")[0] for pair in tests}) == 1
    for pair in tests:
        assert len({pair.file(tmp_path / name / "pairs", "noisy").read_bytes() for name in "ab"}) == 1
