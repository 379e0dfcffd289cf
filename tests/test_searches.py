"""Searches and language models, against sums over every path."""

import gzip
import importlib.util
import itertools
import math
from collections import defaultdict

import numpy as np
import pytest

from leitai.errors import UserError
from leitai.recognition.ctc import forced_alignment, greedy
from leitai.recognition.graph_search import K2Graph, KaldiGraph
from leitai.recognition.hotwords import HotWords, read_hotwords
from leitai.recognition.kneser_ney import estimate
from leitai.recognition.language_model import LanguageModel, WeightedLanguageModel
from leitai.recognition.ngram import END, START, UNKNOWN, read_arpa, write_arpa
from leitai.recognition.pauses import pieces
from leitai.recognition.prefix_beam import PrefixBeam
from leitai.recognition.settings import Search, Weights
from leitai.recognition.text import joined, normalized
from leitai.recognition.timing import aligned_words, timed_words
from leitai.recognition.transcript import Word, srt_lines
from leitai.recognition.units import Units, no_units
from leitai.runtime.classifier import log_softmax

UNITS = no_units().extended(["公园工元去上班"], 0)
HAS_K2 = importlib.util.find_spec("k2") is not None
needs_k2 = pytest.mark.skipif(not HAS_K2, reason="k2 is not installed")


def random_frames(frames, units, seed, sharpness=2):
    return log_softmax(sharpness * np.random.default_rng(seed).standard_normal((frames, units))).astype(np.float32)


def every_path(log_probs):
    for path in itertools.product(range(log_probs.shape[1]), repeat=len(log_probs)):
        text = tuple(unit for unit, _ in itertools.groupby(path) if unit)
        yield path, text, float(log_probs[range(len(path)), path].sum())


def heard(*frames):
    """Each frame's likely characters, with a blank frame after it."""
    rows = np.full((2 * len(frames), len(UNITS)), 1e-5)
    rows[1::2, 0] = 1
    for row, chances in zip(rows[::2], frames, strict=True):
        row[[UNITS.ids[symbol] for symbol in chances]] = list(chances.values())
    return log_softmax(np.log(rows)).astype(np.float32)


def searched(log_probs, *scorers, beam=10):
    search = PrefixBeam(beam, scorers)
    search.advance(log_probs)
    return search.hypotheses()


def spelt(units):
    return "".join(UNITS.symbols[unit] for unit in units)


PARK = heard({"去": 1}, {"工": 0.6, "公": 0.4}, {"元": 0.6, "园": 0.4})
TEXTS = {
    "characters": ["去公园", "去上班", "工元"],
    "words": [["去", "公园"], ["去", "上班"], ["工"], ["元"], ["生僻"]],
}


def test_a_wide_prefix_beam_sums_every_path():
    log_probs, totals = random_frames(6, 4, seed=0), defaultdict(float)
    for _, text, score in every_path(log_probs):
        totals[text] += math.exp(score)
    assert {text: math.exp(score) for text, score in searched(log_probs, beam=2000)} == pytest.approx(totals, rel=1e-4)


def unpruned_beam(log_probs, size):
    kept = {(): (1.0, 0.0)}
    for row in np.exp(log_probs.astype(np.float64)):
        after = defaultdict(lambda: [0.0, 0.0])
        for unit, (text, (blank, other)) in itertools.product(np.argsort(-row)[:size].tolist(), kept.items()):
            repeats = text[-1:] == (unit,)
            after[text][bool(unit)] += row[unit] * (other * repeats if unit else blank + other)
            after[(*text, unit)][1] += row[unit] * bool(unit) * (blank + other * (not repeats))
        kept = dict(sorted(after.items(), key=lambda item: -sum(item[1]))[:size])
    return {text: math.log(sum(shares)) for text, shares in kept.items()}


@pytest.mark.parametrize("seed", range(5))
def test_pruning_changes_no_result_and_nor_does_the_size_of_a_chunk(seed):
    log_probs, chunked = random_frames(60, 9, seed), PrefixBeam(4)
    for chunk in np.array_split(log_probs, 7):
        chunked.advance(chunk)
    assert dict(chunked.hypotheses()) == pytest.approx(unpruned_beam(log_probs, 4))


def test_forced_alignment_finds_the_best_path_of_its_text():
    log_probs = random_frames(7, 3, seed=1)
    for text in [(1,), (1, 1), (2, 1, 2), (1, 1, 2, 2)]:
        best = max((each for each in every_path(log_probs) if each[1] == text), key=lambda each: each[2])[0]
        path = np.zeros(7, int)
        for unit, spike in zip(text, forced_alignment(log_probs, text), strict=True):
            path[spike.first : spike.last + 1] = unit
        assert tuple(path) == best
    assert forced_alignment(log_probs, [1] * 5) is None


def test_times_and_confidences():
    words = timed_words(PARK, greedy(PARK), UNITS, start=10, step=0.04)
    assert [word[:3] for word in words] == [("去", 10, 10.08), ("工", 10.08, 10.16), ("元", 10.16, 10.24)]
    assert [word.confidence for word in words] == pytest.approx([1, 0.6, 0.6], abs=1e-3)
    aligned = aligned_words([(0, PARK[:2]), (5, PARK[2:])], "去，花园。", UNITS, step=0.04)
    assert [(w.text, w.start, round(w.confidence, 2)) for w in aligned] == [
        ("去", 0, 1),
        ("花", 5, 0),
        ("园", 5.08, 0.4),
    ]


def test_subtitles_break_at_pauses():
    words = [Word("好", 0, 0.2, 1), Word("OK", 0.2, 0.5, 1), Word("GO", 0.5, 1, 1), Word("的", 3661.25, 3662, 1)]
    assert srt_lines(words) == [
        "1",
        "00:00:00,000 --> 00:00:01,000",
        "好OK GO",
        "",
        "2",
        "01:01:01,250 --> 01:01:02,000",
        "的",
        "",
    ]


@pytest.mark.parametrize("order", [1, 2, 4])
def test_every_history_has_a_distribution_and_arpa_keeps_it(order, tmp_path):
    rng = np.random.default_rng(0)
    sentences = [[f"w{n}" for n in rng.zipf(1.5, rng.integers(1, 9)) % 40] for _ in range(300)]
    write_arpa(tmp_path / "lm", estimate(sentences, order))
    (tmp_path / "lm.gz").write_bytes(gzip.compress((tmp_path / "lm").read_bytes().replace(b"\n", b"\r\n")))
    model = read_arpa(tmp_path / "lm.gz")
    for history in [(), *list(model.backoffs)[::7]]:
        total = sum(math.exp(model.score(history, word)[0]) for word in [*model.vocabulary(), END, UNKNOWN])
        assert total == pytest.approx(1, abs=1e-4)


def test_kneser_ney_trusts_a_word_by_its_contexts_and_not_its_count():
    model = estimate([["旧", "金山"]] * 20 + [[first, "水"] for first in "甲乙丙丁"], 2)
    assert model.score((), "水")[0] > model.score((), "金山")[0]
    assert model.score((START,), "旧")[0] == pytest.approx(math.log(20 / 24), abs=0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [("去公园\n", "not an ARPA file"), ("\\1-grams:\n-1 去\n", "cut off"), ("\\1-grams:\n去 -1\n\\end\\", "line 2")],
)
def test_files_that_are_no_arpa(tmp_path, text, message):
    (tmp_path / "lm").write_text(text)
    with pytest.raises(UserError, match=message):
        read_arpa(tmp_path / "lm")


@pytest.mark.parametrize("kind", TEXTS)
def test_fusion_adds_the_sentences_log_probability(kind):
    ngram = estimate(TEXTS[kind], 3)
    (units, score), *_ = searched(PARK, WeightedLanguageModel(LanguageModel(ngram, UNITS), 0.7, 0.5))
    assert (spelt(greedy(PARK)), spelt(units)) == ("去工元", "去公园")
    history, log_prob = (START,), 0
    for word in [*TEXTS[kind][0], END]:
        added, history = ngram.score(history, word)
        log_prob += added
    assert score == pytest.approx(dict(searched(PARK))[units] + 0.7 * log_prob + 3 * 0.5, abs=1e-3)


@pytest.mark.parametrize("graph", [KaldiGraph, pytest.param(K2Graph, marks=needs_k2)])
@pytest.mark.parametrize("kind", TEXTS)
def test_the_graph_follows_the_language_model(graph, kind):
    model = LanguageModel(estimate(TEXTS[kind], 3), UNITS)
    assert spelt(graph(model, Weights(lm_weight=0.7), len(UNITS))(PARK)) == "去公园"
    without = graph(model, Weights(lm_weight=0), len(UNITS))
    for seed in range(5):
        log_probs = random_frames(30, len(UNITS), seed, sharpness=4)
        assert without(log_probs) == greedy(log_probs)


@needs_k2
def test_k2_and_kaldi_decoder_agree():
    model, weights = LanguageModel(estimate(TEXTS["characters"], 3), UNITS), Weights(lm_weight=0.5, length_bonus=0.5)
    graphs = [graph(model, weights, len(UNITS)) for graph in (KaldiGraph, K2Graph)]
    for seed in range(20):
        log_probs = random_frames(25, len(UNITS), seed, sharpness=3)
        assert graphs[0](log_probs) == graphs[1](log_probs)


@pytest.mark.skipif(HAS_K2, reason="k2 is installed")
def test_asking_for_k2_says_how_to_get_it():
    with pytest.raises(UserError, match="makers' wheel"):
        K2Graph(LanguageModel(estimate(["去"], 1), UNITS), Weights(), len(UNITS))


def test_a_hot_word_wins_only_whole(tmp_path, capsys):
    (tmp_path / "hot").write_text("\ufeff# places\r\n公园：1.5\r\n\r\n花园\n去上班\t9\n")
    hotwords, plain = read_hotwords(tmp_path / "hot", UNITS), dict(searched(PARK))
    assert "line 4: the model cannot write 花" in capsys.readouterr().err
    del hotwords.rewards[tuple(UNITS.encode("去上班"))]
    found = searched(PARK, HotWords({tuple(UNITS.encode("公园")): 1.5, tuple(UNITS.encode("去工班")): 1}))
    assert spelt(found[0][0]) == "去公园"
    gains = {spelt(units): score - plain[units] for units, score in found[:4]}
    assert gains == pytest.approx({"去公园": 3, "去工元": 0, "去工园": 0, "去公元": 0}, abs=1e-3)
    assert [hotwords.total(tuple(UNITS.encode(text))) for text in ("公公园去上", "公园公园")] == [3, 6]


@pytest.mark.parametrize("line", ["公园 2.5", '"公园","2.5"', "公园\t2,5", "公园:2.5 # a note", "公 园;2.5;"])
def test_hot_words_as_people_type_them(tmp_path, line):
    (tmp_path / "hot").write_text(line)
    assert read_hotwords(tmp_path / "hot", UNITS).rewards == {tuple(UNITS.encode("公园")): 5}


@pytest.mark.parametrize(
    ("text", "message"), [("公园 上班", "like a list"), ("# none", "no hot words"), ("花", "none of")]
)
def test_hot_words_that_would_do_nothing(tmp_path, text, message):
    (tmp_path / "hot").write_text(text)
    with pytest.raises(UserError, match=message):
        read_hotwords(tmp_path / "hot", UNITS)


def test_a_hot_word_is_tried_outside_the_frames_best():
    log_probs = heard({"工": 0.5, "元": 0.3, "去": 0.15, "公": 0.05}, {"园": 1})
    assert spelt(searched(log_probs, HotWords({tuple(UNITS.encode("公园")): 2}), beam=2)[0][0]) == "公园"


def test_chinese_is_in_characters_and_english_in_pieces(tmp_path):
    no_units().extended(["播放 hello world, I'm playing"] * 200 + ["ＷｉＦｉ 3.5"], 20).write(tmp_path)
    units = Units.read(tmp_path)
    assert len(units.split("hello")) < 5
    text = "播放Hello，old world! wifi 3.5播"
    assert (
        joined(word for word, _ in units.words(units.encode(text)))
        == normalized(text)
        == "播放HELLO OLD WORLD WIFI 3.5播"
    )


def test_new_units_leave_the_old_ids_alone():
    old = Units(["<blank>", "<unk>", "▁", "a", "b", "好", "<sos/eos>"])
    new = old.extended(["很好 abc ba"], 500)
    assert (new.symbols[:7], new.symbols[7:], new.edge) == (old.symbols, ["c", "很"], 6)
    assert new.split("好AB ba") == ["好", "a", "b", "▁", "b", "a"]


def test_long_audio_is_cut_in_its_pauses_and_nothing_is_lost():
    rng = np.random.default_rng(0)
    loud = np.concatenate([[True] * rng.integers(1000, 4000) + [False] * 500 for _ in range(40)])
    samples = (rng.standard_normal(len(loud)) * np.where(loud, 0.1, 0.001)).astype(np.float32)
    starts, parts = zip(*pieces(np.array_split(samples, 77), 1000, longest_seconds=10), strict=True)
    assert np.array_equal(np.concatenate(parts), samples)
    assert max(map(len, parts)) <= 10_000
    assert not loud[np.rint(np.array(starts[1:]) * 1000).astype(int)].any()


@pytest.mark.parametrize(
    ("typed", "message"),
    [("rescoring", "nearest is 'attention_rescoring'"), ("ctc_greedy+lm", "goes with"), ("graph+chunk0", "unknown")],
)
def test_searches_that_do_not_exist(typed, message):
    with pytest.raises(UserError, match=message):
        Search.parse(typed)
