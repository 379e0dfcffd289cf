"""The demos' reports and their index, in a browser."""

import re
import sys

import numpy as np
import pytest

from leitai.comparison import MEASURES, headline_set
from leitai.report.charts import line_chart, spread
from leitai.report.diarization import paired
from leitai.report.overview import comparability, headline, trivial
from tests.helpers import ROOT, results, run, steps

SHOWN = {
    "as70_asr": ("Aligned text", ".token.wrong"),
    "as70_sed": ("Precision and recall", ".timed .event"),
    "ccf_restoration": ("Before and after", ".timed img"),
    "ccf_separation": ("Before and after", ".timed img"),
    "iflytek_dialect": ("The most confident mistakes", ".matrix td"),
    "ramc_asr": ("Aligned text", ".token.wrong"),
    "ramc_diarization": ("Timelines", "path.hypothesis"),
}


@pytest.mark.parametrize("recipe", SHOWN)
def test_a_report_shows_its_score_and_its_errors_offline(demos, browse, recipe):
    page, faults = browse(demos[recipe].exp / "report.html")
    found, (heading, picture) = results(demos[recipe].exp), SHOWN[recipe]
    measures, scores = MEASURES[found["task"]], found["sets"][headline_set(found["sets"])]
    assert page.inner_text(".headline b") == measures.shown(scores[next(iter(measures.titles))])
    text = page.inner_text("main")
    assert all(words in text for words in ("95% interval", "Published", "does not compare", heading, "dev loss"))
    assert page.locator(picture).count() and page.locator(".chart polyline").count()
    durations = """() => Promise.all([...document.querySelectorAll("audio")].map((audio) => new Promise((done) => {
        audio.onloadedmetadata = () => done(audio.duration); audio.onerror = () => done(0); audio.load() })))"""
    assert min(page.evaluate(durations)) > 0.2
    assert page.evaluate("() => [...document.images].every((image) => image.naturalWidth > 0)")
    assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth") and not faults
    assert ("asr" in recipe) == bool(re.search("[一-龥]", " ".join(page.locator(".token").all_inner_texts())))


@pytest.mark.parametrize("recipe", SHOWN)
def test_a_demo_is_clearly_better_than_its_trivial_baseline(demos, recipe):
    found = results(demos[recipe].exp)
    measures, scores = MEASURES[found["task"]], found["sets"][headline_set(found["sets"])]
    (low, high), floor = measures.interval(scores), trivial(found["task"], scores).score
    assert high < floor if found["task"] in ("recognition", "diarization") else low > floor


def test_a_bare_run_ends_with_one_table_and_an_index(demos, browse):
    last = demos["ramc_diarization"]
    assert re.findall(r"^(\w+) +demo ", last.first.stdout, re.MULTILINE) == list(SHOWN)
    page, faults = browse(last.work / "index.html")
    assert page.locator("a").all_inner_texts() == list(SHOWN)
    page.click("text=ramc_diarization")
    page.locator("figure:has(audio) .timed").first.click()
    page.wait_for_selector(".timed i", state="attached")
    assert page.evaluate("() => document.querySelector('audio').currentTime") > 10 and not faults


def test_audio_can_be_left_out_and_a_missing_report_does_not_hold_up_a_submission(demos):
    demo = demos["as70_sed"]
    command, report = ["bash", ROOT / "egs/as70_sed/run.sh", "--work-dir", demo.work], demo.exp / "report.html"
    assert steps(run(*command, "--report-audio", "false"), "running") == ["6"]
    assert "data:audio" not in report.read_text() and "<audio" not in report.read_text()
    assert str(demo.work) not in report.read_text()
    report.unlink()
    assert steps(run(*command, "--stage", "7"), "done") == ["6", "7"] and "data:audio" in report.read_text()


def test_a_page_of_the_users_is_not_taken_for_our_index(tmp_path):
    (tmp_path / "index.html").write_text("my home page")
    for _ in range(2):
        assert "x (failed)" in run(sys.executable, "-m", "leitai.bin.summarize", tmp_path, "x", 1, "", cwd=ROOT).stdout
    assert (tmp_path / "index.html").read_text() == "my home page"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["index.html", "index1.html"]


def test_a_blind_sets_headline_is_a_measure_that_it_has():
    found = headline(
        "restoration", {"pesq": None, "dnsmos": 2.5, "input": {"pesq": None}, "failed": {"a.wav": "silent"}}
    )
    assert found == {"score": "2.50", "measure": "DNSMOS", "trivial": "", "unanswered": 1}


def test_only_the_official_corpus_compares():
    data = {"demo": False, "layout": "as70", "split": "paper", "corpus": "/data/talks"}
    assert "compares with them" in comparability({"data": data}, "as70")
    assert "the paper split" in comparability({"data": data}, "as70")
    assert "on talks, and does not compare" in comparability({"data": data | {"layout": "table"}}, "as70")


def test_speakers_are_paired_by_their_shared_time():
    lanes = paired([(0, 4, "A"), (5, 9, "B")], [(5, 8, "x"), (0, 3, "y"), (9, 10, "z")], 10)
    assert [(lane.name, lane.hypothesis.tolist()) for lane in lanes] == [
        ("A", [[0, 3]]),
        ("B", [[5, 8]]),
        ("nobody", [[9, 10]]),
    ]
    assert [lane.hypothesis.size for lane in paired([(0, 4, "A")], [], 10)] == [0]


def test_charts_and_examples_of_few_points():
    assert line_chart("", "", np.array([[20, 0.0]])).points == "0.0,150.0"
    assert (spread([], 3), spread("ab", 3), spread("abcde", 3)) == ([], ["a", "b"], ["a", "c", "e"])
