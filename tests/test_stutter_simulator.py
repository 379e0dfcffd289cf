import numpy as np
import pytest
import scipy.signal
import soundfile

from leitai.data.corpus import ReadOptions
from leitai.data.provenance import corpus_facts
from leitai.data.readers import read_corpus
from leitai.errors import UserError
from leitai.recognition.text import normalized, words
from leitai.stutter.events import KINDS
from leitai.stutter.simulator import KIND_COUNTS, RATES, Edit, Stutterer, marked_up, plan
from leitai.stutter.splicing import Background, stretched
from leitai.stutter.stages.simulation import simulate
from leitai.stutter.syllables import Syllable, find_syllables
from local.as70 import markup
from tests.helpers import write_table

RATE, PITCHES, NOISE = 16000, (300, 420, 560, 350, 480, 620), 0.001


def speech(seed=0):
    """A "syllable" of its own pitch every 0.3 s, from 0.3 s on."""
    times = np.arange(round(0.24 * RATE)) / RATE
    gap, shape = np.zeros(round(0.06 * RATE)), scipy.signal.windows.tukey(len(times), 0.4)
    parts = [part for hz in PITCHES for part in (0.3 * shape * np.sin(2 * np.pi * hz * times), gap)]
    samples = np.concatenate([np.zeros(round(0.3 * RATE)), *parts, np.zeros(round(0.2 * RATE))])
    return (samples + np.random.default_rng(seed).normal(0, NOISE, len(samples))).astype(np.float32)


def pitches(samples):
    """Of each burst of sound, the nearest of PITCHES."""
    loud = np.convolve(np.abs(samples), np.ones(160) / 160, "same") > 0.02
    bursts = np.flatnonzero(np.diff(loud, prepend=False, append=False)).reshape(-1, 2)
    found = [np.abs(np.fft.rfft(samples[a:b], RATE)).argmax() for a, b in bursts if b - a > 100]
    return [min(PITCHES, key=lambda own: abs(own - hz)) for hz in found]


def stuttered(edit, seed=0, **more):
    samples = speech()
    return Stutterer(samples, RATE, find_syllables(samples, RATE), np.random.default_rng(seed), **more)([edit])


def test_syllables_are_found_freely_or_near_a_recognisers_late_marks():
    starts = 0.3 + 0.3 * np.arange(6)
    for anchors in (None, starts + 0.3):
        found = np.array(find_syllables(speech(), RATE, anchors)) / RATE
        np.testing.assert_allclose(found[:, 0], starts, atol=0.03)
        np.testing.assert_allclose(found[:, 2], starts + 0.24, atol=0.03)
    assert find_syllables(np.zeros(RATE), RATE) == find_syllables(speech()[:100], RATE) == []


def test_repetitions_say_the_right_thing_again():
    samples, (event,) = stuttered(Edit("wr", 1, length=2, copies=2))
    assert pitches(samples) == [300, *[420, 560] * 3, 350, 480, 620]
    assert event.start == pytest.approx(0.6, abs=0.04)
    assert event.end - event.start == pytest.approx((len(samples) - len(speech())) / RATE, abs=0.02)
    samples, (event,) = stuttered(Edit("r", 2, copies=2))
    assert pitches(samples) == [300, 420, *[560] * 4, 350, 480, 620]


def test_a_prolongation_keeps_its_pitch_and_a_block_has_the_rooms_own_noise():
    samples, (event,) = stuttered(Edit("p", 3))
    assert pitches(samples) == list(PITCHES)
    assert event.end - event.start > 0.3
    samples, (event,) = stuttered(Edit("b", 3))
    assert samples[round((event.end - 0.3) * RATE) : round(event.end * RATE)].std() == pytest.approx(NOISE, rel=0.3)


def test_a_filler_is_the_speakers_own_if_there_is_one():
    own = 0.2 * np.sin(2 * np.pi * 620 * np.arange(4000) / RATE).astype(np.float32)
    assert pitches(stuttered(Edit("i", 1, filler="嗯"), fillers=[own])[0]) == [300, 620, *PITCHES[1:]]
    assert len(pitches(stuttered(Edit("i", 1, filler="呃"))[0])) == 7


@pytest.mark.parametrize("kind", KINDS)
def test_no_splice_clicks(kind):
    """The tones have nothing above 2 kHz, where a click would show."""
    high = scipy.signal.butter(8, 2500, "highpass", fs=RATE, output="sos")
    cut = np.concatenate([speech()[:6000], speech()[11111:]])
    assert np.abs(scipy.signal.sosfilt(high, cut)).max() > 20 * NOISE
    for seed in range(10):
        samples, _ = stuttered(Edit(kind, 2, filler="啊"), seed)
        assert np.abs(scipy.signal.sosfilt(high, samples)).max() < 6 * NOISE


def test_stretching_and_the_background_keep_the_level():
    rng = np.random.default_rng(0)
    vowel = np.sin(2 * np.pi * 173 * np.arange(1280) / RATE).astype(np.float32)
    longer = stretched(vowel, 12000, RATE, rng)
    assert (len(longer), longer.std()) == (pytest.approx(12000, abs=800), pytest.approx(vowel.std(), rel=0.05))
    assert Background(speech(), RATE)(8000, rng).std() == pytest.approx(NOISE, rel=0.2)


@pytest.mark.parametrize("severity", RATES)
def test_the_rates_are_as70s_and_the_markup_tells_what_was_done(severity):
    rng, said = np.random.default_rng(0), words("我们明天用WiFi和APP去公园看一看那些花吧")
    syllables, kinds = [Syllable(n * 4000, n * 4000 + 1000, n * 4000 + 3000) for n in range(len(said))], []
    for _ in range(1500):
        edits = plan(syllables, RATE, RATES[severity], KIND_COUNTS, rng)
        text = marked_up(said, len(syllables), edits)
        assert words(normalized(markup.spoken(text))) == said
        assert markup.events(text) == [int(any(edit.kind == kind for edit in edits)) for kind in KINDS]
        kinds += [edit.kind for edit in edits]
    assert 100 * len(kinds) / 1500 / len(said) == pytest.approx(RATES[severity], rel=0.06)
    shares = [kinds.count(kind) / len(kinds) for kind in KINDS]
    assert shares == pytest.approx(np.array(KIND_COUNTS) / sum(KIND_COUNTS), abs=0.03)


def test_a_fluent_table_gains_three_severities_in_dev_and_test(tmp_path):
    rows = [
        {"file": f"{n}.wav", "speaker": f"s{n % 3}", "split": ("train", "dev", "test")[n % 3], "text": "一二三，四五六"}
        for n in range(13)
    ]
    for number in range(11):
        soundfile.write(tmp_path / f"{number}.wav", speech(number), RATE)
    table, options = write_table(tmp_path / "fluent.tsv", rows), ReadOptions(label="")
    for name in ("a", "b"):
        simulate(read_corpus(table, options), tmp_path / name, None)
    assert (tmp_path / "a" / "index.tsv").read_text() == (tmp_path / "b" / "index.tsv").read_text()
    found = read_corpus(tmp_path / "a", options).utterances
    assert {u.columns["severity"] for u in found if u.split == "train"} == {"fluent"}
    assert [u.id for u in found if u.id.startswith("2")] == ["2", "2-mild", "2-moderate", "2-severe"]
    assert [u.id for u in found if u.id.startswith("11")] == ["11"]
    assert any("events" in u.columns for u in found)
    for utterance in found:
        assert markup.spoken(utterance.text) == "一二三四五六"
        assert markup.events(utterance.text) == [int(utterance.columns[kind]) for kind in KINDS]
    digests = [corpus_facts(read_corpus(path, options), (), True)["digest"] for path in (table, tmp_path / "a")]
    assert digests[0] == digests[1]
    with pytest.raises(UserError, match="stutters already"):
        simulate(read_corpus(tmp_path / "a", options), tmp_path / "c", None)


def test_a_table_that_is_only_decoded_is_all_made_to_stutter_unless_it_is_marked_up(tmp_path):
    soundfile.write(tmp_path / "x.wav", speech(), RATE)
    table, options = write_table(tmp_path / "t.tsv", [{"file": "x.wav", "scenario": "read"}]), ReadOptions(label="")
    simulate(read_corpus(table, options), tmp_path / "a", None, training=False)
    assert [(u.split, u.columns["scenario"]) for u in read_corpus(tmp_path / "a", options).utterances] == [
        ("test", "read")
    ] * 4
    write_table(table, [{"file": "x.wav", "text": "we [we] go"}])
    with pytest.raises(UserError, match="stutters already"):
        simulate(read_corpus(table, options), tmp_path / "b", None, training=False)
