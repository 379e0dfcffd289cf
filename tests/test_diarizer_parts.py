"""The steps between a recording and its segments, each without a trained network."""

import itertools

import numpy as np
import pytest
import soundfile

from leitai.audio import AudioSource, read_audio
from leitai.data.rttm import read_rttm, write_rttm
from leitai.diarization.listening import listen
from leitai.diarization.recording import tidied
from leitai.diarization.resegmentation import best_path, resegment
from leitai.diarization.settings import Settings, SpeakerCount
from leitai.diarization.speech import speech_regions
from leitai.diarization.stages.config import DiarizerConfig, checked
from leitai.diarization.stages.tuning import descend
from leitai.diarization.windows import centred_windows, sliding_windows
from leitai.errors import UserError
from leitai.metrics.cder import merged_turns
from leitai.metrics.swaps import swapped_span
from leitai.runtime.frontend import Frontend, normalized, sliding_normalized
from tests.helpers import beeps


def test_features_computed_while_decoding_equal_the_whole_files(tmp_path):
    soundfile.write(tmp_path / "x.flac", np.stack([beeps(500, 6, 44100), beeps(900, 6, 44100)], axis=1), 44100)
    source, frontends = AudioSource(str(tmp_path / "x.flac")), [Frontend(), Frontend(8000, num_bins=23, channel=1)]
    heard = listen(source, frontends)
    assert heard.seconds == pytest.approx(6)
    for frontend in frontends:
        whole = frontend.fbank(frontend.waveform(*read_audio(source)))
        np.testing.assert_allclose(heard.features[frontend], whole, atol=0.02)


@pytest.mark.parametrize("mode", ["mean", "level", "root"])
def test_the_sliding_mean_is_centred_and_fits_at_the_ends(mode):
    features = np.random.default_rng(0).uniform(0, 20, (50, 4)).astype(np.float32)
    found = sliding_normalized(features, mode, window=10)
    for frame, first in ((0, 0), (4, 0), (20, 15), (49, 40)):
        np.testing.assert_allclose(
            found[frame], normalized(features[first : first + 10], mode)[frame - first], atol=1e-4
        )


def test_regions_bridge_short_pauses_drop_clicks_and_are_padded_halfway_at_most():
    speech = np.zeros(200)
    for first, last in ((5, 30), (33, 50), (70, 90), (120, 125), (170, 195)):
        speech[first:last] = 0.9
    found = speech_regions(speech, Settings(shortest_pause=0.05, padding=0.2))
    assert found.tolist() == [[0, 60], [60, 110], [150, 200]]
    assert speech_regions(np.zeros(0), Settings()).shape == (0, 2)


def test_windows_are_the_baselines():
    found = sliding_windows(np.array([[0, 30], [100, 244], [300, 470]]), 144, 24)
    assert found.tolist() == [[0, 30], [100, 244], [300, 444], [324, 468], [348, 470]]
    assert centred_windows(np.array([[2, 12]]), 4, 4).tolist() == [[2, 6], [6, 10], [10, 12]]
    assert centred_windows(np.array([[2, 12]]), 8, 4).tolist() == [[2, 8], [4, 12], [8, 12]]


def test_the_search_finds_the_best_of_all_paths():
    rng = np.random.default_rng(0)
    scores, penalties = rng.standard_normal((7, 3)), rng.uniform(0, 1.5, 7)

    def total(path):
        return scores[np.arange(7), path].sum() - penalties[1:] @ (np.diff(path) != 0)

    assert tuple(best_path(scores, penalties)) == max(itertools.product(range(3), repeat=7), key=total)


def test_the_second_pass_finds_short_replies_that_the_first_missed():
    rng, steps = np.random.default_rng(0), centred_windows(np.array([[0, 4000]]), 4, 4)
    first_pass = np.arange(1000) // 250 % 2
    truth = np.where(np.arange(1000) % 250 // 10 == 12, 1 - first_pass, first_pass)  # replies of 0.4 s
    vectors = rng.standard_normal((2, 32))[truth] + rng.standard_normal((1000, 32))
    found = resegment([vectors], steps, np.full(4000, 0.1), first_pass, Settings())
    assert (found == truth).mean() > 0.998 and (first_pass == truth).mean() == 0.96


def test_fragments_go_and_pauses_are_bridged():
    segments = [(0, 1, "7"), (1, 1.1, "3"), (1.1, 2, "7"), (3, 4, "7"), (4, 5, "2")]
    found = tidied(segments, Settings(shortest_turn=0.2, bridged_pause=0.3))
    assert found == [(0, 1.999, "speaker1"), (3, 3.999, "speaker1"), (4, 4.999, "speaker2")]


def test_touching_segments_still_merge_into_turns_after_an_rttm(tmp_path):
    edges = (np.random.default_rng(0).integers(20, 300, 401).cumsum() / 100).tolist()
    segments = [(start, end, str(n // 2 % 2)) for n, (start, end) in enumerate(itertools.pairwise(edges))]
    write_rttm(tmp_path / "x.rttm", {"x": tidied(segments, Settings())})
    assert sum(map(len, merged_turns(read_rttm(tmp_path / "x.rttm")["x"]).values())) == 200


def test_tuning_tries_costly_settings_once_and_the_others_each_round():
    errors = {(1.44, 0.25): 9, (1.44, 1): 8, (0.96, 1): 7, (0.96, 2): 6, (0.48, 2): 1}
    candidates = {"switch_penalty": (0.25, 1, 2), "window": (1.44, 0.96, 0.48)}
    best = descend(Settings(), candidates, 3, lambda tried: errors.get((tried.window, tried.switch_penalty), 10))
    assert (best.window, best.switch_penalty) == (0.96, 2)


@pytest.mark.parametrize(
    ("typed", "count"), [("2", (2, 2)), (" 2 - 5", (2, 5)), ("12", (12, 12)), ("3-", (3, None)), ("Free", (1, None))]
)
def test_speaker_counts(typed, count):
    assert SpeakerCount.parse(typed) == count


@pytest.mark.parametrize("typed", ["0", "5-2", "two", "2 5", "-3", ""])
def test_a_bad_speaker_count_is_refused(typed):
    with pytest.raises(UserError, match="a range such as 2-5"):
        SpeakerCount.parse(typed)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"settings": {"swich_penalty": [1]}}, "nearest is 'diarizer.settings.switch_penalty'"),
        ({"settings": {"loop_probability": [0.5, 1.5]}}, "loop_probability: .*less than 1"),
        ({"methods": ["fusion", "vbx"]}, "two other methods"),
    ],
)
def test_bad_settings_are_named_before_any_training(settings, message):
    with pytest.raises(UserError, match=message):
        checked(DiarizerConfig, settings, "test")


def test_swapped_names_in_a_reference_are_found_and_ordinary_errors_are_not():
    turns = [(5.0 * n, 5.0 * n + 4.5, "ab"[n % 2]) for n in range(360)]

    def with_names_swapped(where):
        return [(s, e, "ab"[(who == "a") == bool(where(s))]) for s, e, who in turns]

    assert swapped_span(with_names_swapped(lambda s: 750 <= s < 1505), turns) == pytest.approx((750, 1505), abs=1)
    assert swapped_span(with_names_swapped(lambda s: s % 35 == 0), turns) is None
    assert swapped_span(turns, turns) is None
    assert swapped_span(turns, [(s, e, who if s < 900 else "a") for s, e, who in turns]) is None
