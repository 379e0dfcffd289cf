"""What holds for any input, of the mark-up parser, the RTTM reader and the scorers. The examples are seeded."""

import itertools
from functools import cache

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from leitai.data.delimited import read_table, write_table
from leitai.data.rttm import read_rttm, rttm_lines
from leitai.errors import UserError
from leitai.metrics.cer import align, counts, tokens
from leitai.metrics.classification import classification_scores
from leitai.metrics.diarization import diarization_scores
from leitai.metrics.events import f1_scores
from leitai.metrics.separation import best_order, si_sdr_table
from leitai.stutter.events import KINDS
from local.as70 import markup

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=80, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

STUTTER = {"": "{0}", "p": "{0}/p", "b": "{0}/b", "r": "{0}/r", "wr": "{0}[{0}{0}]", "i": "呃/i{0}"}
NAMES = st.text("abZ09_-.会议", min_size=1, max_size=5)


@st.composite
def turns(draw, speakers="ABC"):
    """On a grid of quarter seconds, which floats hold exactly. Nobody overlaps themselves."""
    found = []
    for speaker in draw(st.lists(st.sampled_from(speakers), min_size=1, unique=True)):
        edges = sorted(draw(st.sets(st.integers(0, 80), min_size=2, max_size=8)))
        found += [(start / 4, end / 4, speaker) for start, end in zip(edges[::2], edges[1::2], strict=False)]
    return sorted(found)


@given(st.lists(st.tuples(st.sampled_from("我们打开灯水"), st.sampled_from(list(STUTTER))), min_size=1))
def test_stutter_that_is_marked_up_is_found_and_leaves_the_words(spoken):
    text = "".join(STUTTER[kind].format(word) for word, kind in spoken)
    assert markup.spoken(text) == "".join(word for word, _ in spoken)
    assert markup.events(text) == [any(kind == own for _, own in spoken) for kind in KINDS]


@given(st.text("我们a1 /pbriP[]<>【】，") | st.text())
def test_any_mark_up_is_read_or_has_a_fault_named(text):
    pieces, faults = markup.parse(text)
    assert not {"[", "]"} & set(markup.fluent(pieces))
    if faults:
        with pytest.raises(markup.TextError, match="malformed mark-up"):
            markup.spoken(text)
    else:
        assert markup.spoken(text) == markup.fluent(pieces)


@given(
    st.dictionaries(NAMES, turns(), min_size=1, max_size=3),
    st.sampled_from([" ", "\t", "   "]),
    st.sampled_from(["\n", "\r\n", "\r", " \n\n", "\n;; a comment\n"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_an_rttm_reads_alike_however_it_is_saved(tmp_path, recordings, gap, ending, encoding):
    (tmp_path / "x").write_bytes(ending.join(rttm_lines(recordings)).replace(" 1 ", f"{gap}1{gap}").encode(encoding))
    assert read_rttm(tmp_path / "x") == recordings


@given(st.lists(st.sampled_from(["SPEAKER", "x", "1", "2.5", "-1", "nan", "1,5", "<NA>", "\t", "inf"]), max_size=11))
def test_any_rttm_line_gives_sound_times_or_is_named(tmp_path, fields):
    (tmp_path / "x").write_text(" ".join(fields))
    try:
        segments = [segment for own in read_rttm(tmp_path / "x").values() for segment in own]
    except UserError as error:
        assert "line 1" in str(error)
    else:
        assert all(0 <= start <= end < np.inf for start, end, _ in segments)


@given(st.lists(st.text("'=+-@\"1a字, ;", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4))
def test_a_table_that_we_write_holds_no_formula_and_reads_back(tmp_path, cells):
    write_table(tmp_path / "x", [["utt", "n"], *([cell, 1] for cell in cells)])
    assert [row["utt"] for row in read_table(tmp_path / "x", ["utt"]).rows] == cells
    written = [line.split("\t")[0] for line in (tmp_path / "x").read_text().splitlines()]
    assert all(cell[0] not in "=+-@" or cell[1:].isdigit() for cell in written)


@given(st.text("甲乙丙", max_size=12), st.text("甲乙丙", max_size=12))
def test_an_alignment_is_a_shortest_one(said, heard):
    @cache
    def distance(a, b):
        if not (a and b):
            return len(a + b)
        return min(distance(a[1:], b) + 1, distance(a, b[1:]) + 1, distance(a[1:], b[1:]) + (a[0] != b[0]))

    edits = align(tokens(said), tokens(heard))
    assert ["".join(filter(None, (pair[side] for pair in edits))) for side in (0, 1)] == [said, heard]
    assert (counts(edits)[0], sum(counts(edits)[1:])) == (len(said), distance(said, heard))


@given(turns(), turns("xyz"))
def test_der_is_that_of_the_best_mapping_frame_by_frame(reference, hypothesis):
    def active(segments, speakers):
        return np.array(
            [[any(a <= t / 4 < b and s == who for a, b, s in segments) for t in range(80)] for who in speakers]
        )

    ours, theirs = active(reference, "ABC"), active(hypothesis, "xyz")
    right = max((ours & theirs[list(order)]).sum() for order in itertools.permutations(range(3)))
    wrong = np.maximum(ours.sum(axis=0), theirs.sum(axis=0)).sum() - right
    assert diarization_scores({"x": reference}, {"x": hypothesis})["der"] == pytest.approx(100 * wrong / ours.sum())


@given(turns())
def test_other_names_are_no_error_and_silence_is_all_error(reference):
    renamed = diarization_scores({"x": reference}, {"x": [(a, b, name * 2) for a, b, name in reference]})
    assert (renamed["der"], renamed["jer"]) == (0, pytest.approx(0))
    assert {diarization_scores({"x": reference}, {})[key] for key in ("cder", "cder_strict", "der", "jer")} == {100}


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["a", "b", "d", None])), min_size=1))
def test_accuracy_counts_what_is_missing_and_lies_in_its_interval(pairs):
    truth, answers = ({str(n): pair[side] for n, pair in enumerate(pairs) if pair[side]} for side in (0, 1))
    found = classification_scores(truth, answers)
    assert found["accuracy"] == pytest.approx(100 * np.mean([a == b for a, b in pairs]))
    assert found["accuracy_interval"][0] - 1e-9 <= found["accuracy"] <= found["accuracy_interval"][1] + 1e-9
    assert np.sum(found["confusion"]["counts"]) + found["missing"] == len(pairs)


@given(st.lists(st.lists(st.booleans(), min_size=10, max_size=10), min_size=1))
def test_f1_is_scikit_learns(rows):
    from sklearn.metrics import f1_score

    truth, answers = np.hsplit(np.array(rows), 2)
    assert f1_scores(truth, answers)["f1"] == pytest.approx(
        100 * f1_score(truth, answers, average="macro", zero_division=0)
    )


@given(st.integers(0, 999), st.permutations(range(4)), st.floats(0.05, 50))
def test_si_sdr_knows_neither_order_nor_gain(seed, order, gain):
    references, noise = np.random.default_rng(seed).standard_normal((2, 4, 400))
    plain, other = (si_sdr_table(references, e) for e in (references + noise, -gain * (references + noise)[order]))
    assert other[range(4), best_order(other)] == pytest.approx(plain.diagonal(), abs=1e-3)
