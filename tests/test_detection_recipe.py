import json

import numpy as np
import pytest
import soundfile

from leitai.stutter.events import KINDS
from local.as70 import markup
from tests.helpers import ROOT, leitai, results, run, steps


@pytest.fixture(scope="module")
def demo(demos):
    return demos["as70_sed"]


def test_the_demo_learns_and_its_submission_gives_its_score(demo):
    test, decoded = results(demo.exp)["sets"]["test"], demo.exp / "decode" / "test"
    always_yes = np.mean([200 * own["ref"] / (own["ref"] + test["n"]) for own in test["kinds"].values()])
    assert test["f1"] > 1.5 * always_yes
    options = ["--groups", decoded / "groups.tsv", "--json"]
    assert json.loads(leitai("score", "f1", decoded / "ref.txt", demo.exp / "sed_hyps.txt", *options).stdout) == test
    assert not steps(run("bash", ROOT / "egs/as70_sed/run.sh", "--work-dir", demo.work), "running")


def test_apply_finds_events_where_they_are(demo, tmp_path):
    soundfile.write(tmp_path / "silent.wav", np.zeros(80000), 8000)
    soundfile.write(tmp_path / "short.wav", np.random.default_rng(0).normal(0, 0.1, 200), 16000)
    session = next(demo.corpus.rglob("0052/*.wav"))
    done = leitai("apply", demo.exp, session, tmp_path, "--json", "--out", tmp_path / "out")
    found, _, silent = map(json.loads, done.stdout.splitlines())
    assert (silent["events"], silent["seconds"]) == ([], 10)
    assert sum(found["per_minute"].values()) == pytest.approx(60 * len(found["events"]) / found["seconds"])
    assert json.loads((tmp_path / "out" / "meeting_01.json").read_text())["events"] == found["events"]
    assert (tmp_path / "out" / "meeting_01.TextGrid").read_text().count("IntervalTier") == len(KINDS)

    lines = [line.split("\t") for path in demo.corpus.rglob("*0052*.txt") for line in path.read_text().splitlines()]
    right = [
        any(
            float(a) < event["end"] and event["start"] < float(b) and markup.events(text)[KINDS.index(event["kind"])]
            for a, b, text in lines
        )
        for event in found["events"]
    ]
    assert len(right) > 5
    assert np.mean(right) > 0.5
