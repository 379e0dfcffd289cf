"""`leitai listen` and `leitai mos`."""

import base64
import io
import json
import re

import numpy as np
import pytest
import soundfile

from leitai.metrics.opinion import Rating, opinion_scores
from tests.helpers import beeps, leitai


@pytest.fixture
def made(tmp_path):
    """Two systems that differ in rate, level, length and format, of which one has a file more."""
    for system, rate, gain, seconds, suffix in (("我们的", 16000, 1, 0.2, "wav"), ("theirs", 8000, 0.1, 0.25, "flac")):
        (folder := tmp_path / system / "test").mkdir(parents=True)
        for name in ("secret1", "secret2", *["only"] * (gain == 1)):
            soundfile.write(folder / f"{name}.{suffix}", gain * beeps(400, seconds, rate), rate)
    done = leitai("listen", tmp_path / "我们的/test", tmp_path / "theirs/test", "--out", tmp_path / "test")
    assert "1 item(s) are not in every folder" in done.stderr
    return tmp_path / "test", json.loads((tmp_path / "test" / "key.json").read_text())


def test_nothing_in_the_page_gives_a_system_away(made):
    folder, key = made
    page = (folder / "listen.html").read_text()
    assert not re.search("我们的|theirs|secret", re.sub('base64,[^"]*', "", page))
    assert {clip["system"] for clip in key["clips"].values()} == {"我们的/test", "theirs/test"}
    clips = [soundfile.read(io.BytesIO(base64.b64decode(code))) for code in re.findall('base64,([^"]*)', page)]
    assert [(len(samples), rate) for samples, rate in clips] == [(4000, 16000)] * 4
    assert [samples.std() for samples, _ in clips] == pytest.approx([0.05] * 4, rel=0.12)
    assert "Choose another --out" in leitai("listen", folder.parent / "theirs", "--out", folder, ok=False).stderr


def test_ratings_made_in_a_browser_become_mean_opinion_scores(made, browse):
    folder, key = made
    page, faults = browse(folder / "listen.html")
    for listener in range(2):
        for place in range(4):
            if not place:
                assert page.locator(".rate").first.is_disabled()  # until the clip has been heard
                page.evaluate("() => player.play()")
            clip = key["clips"][page.evaluate("() => state.order[state.place]")]
            page.click(f".rate[value='{(5 if '我们的' in clip['system'] else 2) - listener}']")
        page.reload()
        assert page.is_visible("#thanks")
        for copy in range(2):
            with page.expect_download() as saved:
                page.click("#save")
            saved.value.save_as(folder / f"ratings-{listener} ({copy}).json")
        page.click("#afresh")
    (folder / "mos.json").touch()  # as `> mos.json` does
    ours, theirs = json.loads(leitai("mos", folder, "--json").stdout)["systems"].values()
    assert (ours["mos"], ours["interval"], ours["ratings"], ours["listeners"]) == (4.5, [4, 5], 4, 2)
    assert (theirs["mos"], theirs["behind_best_interval"]) == (1.5, [3, 3]) and not faults
    assert re.search(r"theirs/test +1.50 +1.00 to 2.00", leitai("mos", folder).stdout)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"test": "x"}, "another test"),
        ({"ratings": {"x": 3}}, "Expected a clip"),
        ({"ratings": []}, "was not saved by"),
    ],
)
def test_ratings_that_do_not_belong(made, change, message):
    folder, key = made
    assert "there are no ratings" in leitai("mos", folder, ok=False).stderr
    saved = {"format_version": 1, "test": key["test"], "listener": "a", "saved": "", "ratings": {}}
    (folder / "r.json").write_text(json.dumps(saved | change))
    assert message in leitai("mos", folder, folder / "r.json", ok=False).stderr


def test_a_mixtures_sources_are_all_rated(tmp_path):
    for name in ("a/m1/source1", "a/m1/source2", "a/m1/mixture", "a/m2/source1", "b/m1/source1", "b/m1/source2"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / f"{name}.wav", beeps(400, 0.2), 16000)
    leitai("listen", tmp_path / "a", f"ours={tmp_path / 'b'}", "--items", 1, "--out", tmp_path / "test")
    clips = json.loads((tmp_path / "test" / "key.json").read_text())["clips"].values()
    assert sorted((c["system"], c["file"]) for c in clips) == [
        ("a, mixture", "m1/mixture"),
        *((system, f"m1/source{n}") for system in ("a, true sources", "ours") for n in (1, 2)),
    ]


def test_the_interval_covers_the_true_mean_about_as_often_as_it_says():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(60):
        scores = np.rint(3 + rng.normal(0, 0.5, (10, 1)) + rng.normal(0, 0.5, 12) + rng.normal(0, 0.5, (10, 12)))
        ratings = [Rating("s", str(who), str(item), score) for (who, item), score in np.ndenumerate(scores.clip(1, 5))]
        low, high = opinion_scores(ratings)["s"]["interval"]
        covered += low < 3 < high and high - low < 1.4
    assert covered >= 52
