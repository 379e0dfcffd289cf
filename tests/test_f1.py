import json

import numpy as np
import pytest

from leitai.errors import UserError
from leitai.metrics.events import best_thresholds, event_scores, f1_scores
from leitai.stutter.events import KINDS
from leitai.stutter.labels import read_labels, write_labels
from tests.helpers import golden, leitai


def test_every_official_table():
    folder = golden("sed")
    for name, expected in json.loads((folder / "expected.json").read_text())["cases"].items():
        kinds = event_scores(*(read_labels(folder / name / file) for file in ("ref.txt", "hyp.txt")), {})["kinds"]
        for measure in ("recall", "precision", "f1", "hit", "hyp", "ref"):
            official = [value or 0 for value in expected[measure]]
            assert [kinds[kind][measure] for kind in KINDS] == pytest.approx(official, abs=0.0051), (name, measure)


def test_a_missing_clip_has_no_event_and_a_kind_without_hits_scores_nothing(tmp_path):
    (tmp_path / "ref").write_text("0051-00000 1,0,0,1,0\n0052-00000 1,1,0,0,0\n0052-00001 0,0,0,1,0\n")
    (tmp_path / "hyp").write_text("0051-00000 1,0,1,1,0\n0052-00000 1,0,0,0,0\nother 1,1,1,1,1\n")
    done = leitai("score", "f1", tmp_path / "ref", tmp_path / "hyp", "--json")
    found = json.loads(done.stdout)
    assert [found["kinds"][kind]["f1"] for kind in KINDS] == pytest.approx([100, 0, 0, 200 / 3, 0])
    assert found["kinds"]["b"]["accuracy"] == pytest.approx(200 / 3)
    assert (found["f1"], found["missing"], found["split"]) == (pytest.approx(100 / 3), 1, "challenge")
    assert {name: own["n"] for name, own in found["by_severity"].items()} == {"mild": 1, "severe": 2}
    assert "no hypothesis" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "a 1E+00,0,0,1,0\n,,,,\nmy b 0,0,0,0,1\n",
        "\ufeffa 1,0,0,1,0\r\n\r\nmy b\t0, 0, 0, 0, 1\r\n",
        "a,1,0,0,1,0\nmy b,0,0,0,0,1\n",
        "a 1.0 0.0 0.0 1.0 0.0\nmy b 0 0 0 0 1\n",
        "Utt;I;WR;R;B;P;text\na;0;1;0;0;TRUE;x\nmy b;1;0;0;0;0;y\n",
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "x").write_bytes(text.encode())
    assert read_labels(tmp_path / "x") == {"a": [1, 0, 0, 1, 0], "my b": [0, 0, 0, 0, 1]}


def test_any_id_that_is_written_is_read(tmp_path):
    labels = {"Recording 1": [1, 0, 0, 1, 0], "Li, take; 0": [0] * 5}
    write_labels(tmp_path / "x", labels)
    assert read_labels(tmp_path / "x") == labels


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("b 0,0,2,0,0", "line 2: the label r is '2'"),
        ("b 0.61,0.2,0.1,0.3,0.9", "the label p is '0.61'"),
        ("b 0,0,1,0", "line 2: expected an id and five labels"),
        ("b 0,0,1,0,0,1", "line 2: expected an id and five labels"),
        ("a 0,0,0,0,0", "is repeated"),
    ],
)
def test_lines_that_are_no_labels(tmp_path, line, message):
    (tmp_path / "x").write_text(f"a 0,0,0,0,0\n{line}\n")
    with pytest.raises(UserError, match=message):
        read_labels(tmp_path / "x")


def test_thresholds_separate_what_can_be_and_a_kind_absent_from_dev_keeps_a_half():
    rng = np.random.default_rng(0)
    truth = rng.random((400, 5)) < [0.2, 0.01, 0.5, 0.1, 0]
    probabilities = 0.1 * truth + rng.uniform(0.01, 0.05, truth.shape)
    thresholds = best_thresholds(truth, probabilities)
    assert thresholds[4] == 0.5
    assert all(own["f1"] > 96 for own in list(f1_scores(truth, probabilities > thresholds)["kinds"].values())[:4])
