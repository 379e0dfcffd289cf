"""`leitai compare`."""

import json

import pytest

from leitai.comparison import MEASURES
from tests.helpers import ROOT, TINY_ENCODERS, leitai, results, run


def experiment(folder, cer=20.0, corpus="/data/talks", sets=("dev", "test"), **changes):
    scores = {"cer": cer, "n": 100, "interval": [cer - 1, cer + 2], "syllable_error": 10.0}
    found = {
        "format_version": 1,
        "task": "recognition",
        "data": {"corpus": corpus, "split": "", "demo": False},
        "system": "A system",
        "parameters": 1234567,
        "training_seconds": 90,
        "outside_data": [],
        "sets": dict.fromkeys(sets, scores),
    }
    folder.mkdir(parents=True)
    (folder / "results.json").write_text(json.dumps(found | changes))
    return folder


def test_a_table_has_sizes_times_intervals_and_the_mark(tmp_path):
    first = experiment(tmp_path / "exp" / "small_one")
    experiment(tmp_path / "exp" / "whisper", 30.0, training_seconds=None, outside_data=["Whisper"])
    (first / "decode").mkdir()
    for job, cpu in ((1, 1), (2, 3)):
        timing = {"format_version": 1, "audio_seconds": 100, "cpu_seconds": cpu}
        (first / "decode" / f"timing.{job}.json").write_text(json.dumps(timing))
    assert leitai("compare", tmp_path, first, "--markdown").stdout.splitlines() == [
        "| Experiment | Parameters | Minutes | Speed | Dev | CER | 95% interval | Syllables | Outside data |",
        "|---|---|---|---|---|---|---|---|---|",
        "| small_one | 1,234,567 | 1.5 | 50.0× | 20.0 | 20.0 | 19.0 to 22.0 | 10.0 |  |",
        "| whisper | 1,234,567 |  |  | 30.0 | 30.0 | 29.0 to 32.0 | 10.0 | Whisper |",
    ]


def test_writing_replaces_one_table_and_keeps_names_as_text(tmp_path):
    page, odd = tmp_path / "RESULTS.md", experiment(tmp_path / "<img src=x>|*a*\n[b](c)")
    page.write_bytes("\ufeff# 结果\r\n\r\nMy notes.\r\n".encode())
    for exp, table in ((experiment(tmp_path / "old"), "first"), (tmp_path / "old", "second"), (odd, "first")):
        leitai("compare", exp, "--into", page, "--table", table)
    text = page.read_text()
    assert page.read_bytes().count(b"\r\n") == text.count("\n")
    assert text.startswith("# 结果\n\nMy notes.\n\n<!-- table: first -->\n| Experiment")
    assert (text.count("| old |"), text.count("<!-- end of table -->")) == (1, 2)
    assert r"| \<img src=x\>\|\*a\* \[b\](c) |" in text
    page.write_text(text.replace("<!-- end of table -->", "More of my notes.", 1))
    assert "only a table may stand" in leitai("compare", odd, "--into", page, "--table", "first", ok=False).stderr
    assert "More of my notes." in page.read_text()


def test_other_data_is_shown_and_warned_of(tmp_path):
    done = leitai("compare", experiment(tmp_path / "a"), experiment(tmp_path / "b", corpus="/data/calls"))
    assert "do not compare" in done.stderr
    assert "calls, 100 scored" in done.stdout
    relabelled = [
        experiment(tmp_path / digest, data={"corpus": "talks", "demo": False, "digests": {"test": digest}})
        for digest in "xy"
    ]
    assert "do not compare" in leitai("compare", *relabelled).stderr
    assert not leitai("compare", tmp_path / "a", tmp_path / "x").stderr


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"task": "separation"}, [], "Name experiments of one task"),
        ({"task": None}, [], "is not the results.json"),
        ({"sets": ["cv"]}, [], "share no scored set"),
        ({"sets": ["dev"]}, ["--set", "test"], "b has dev"),
        ({}, ["nowhere"], "nowhere does not exist"),
    ],
)
def test_what_cannot_be_compared(tmp_path, changes, options, message):
    folders = experiment(tmp_path / "a"), experiment(tmp_path / "b", **changes)
    assert message in leitai("compare", *folders, *options, ok=False).stderr


def test_every_recipes_demo_has_a_row(demos):
    for demo in demos.values():
        found = json.loads(leitai("compare", demo.exp, "--json").stdout)
        (row,), headline = found["rows"], next(iter(MEASURES[found["task"]].titles))
        assert row["scores"][headline] == results(demo.exp)["sets"][found["set"]][headline]
        assert row["interval"][0] <= row["scores"][headline] <= row["interval"][1]
        assert min(row["decoding_speed"], row["training_seconds"], row["parameters"]) > 1
        assert "demo" in leitai("compare", demo.exp).stdout.splitlines()[-1].split()[1:]


@pytest.mark.parametrize("name", TINY_ENCODERS)
def test_each_encoder_learns_the_dialect_demo(demos, name):
    demo, optimizer = (
        demos["iflytek_dialect"],
        "{kind: scaled_adam, learning_rate: 0.03, schedule: eden, eden_epochs: 10}",
    )
    settings = [f"model.encoder={json.dumps(TINY_ENCODERS[name])}", "train.epochs=10", "train.precision=fp32"]
    settings += [f"train.optimizer={optimizer}"] * (name == "zipformer")
    options = ["--work-dir", demo.work, "--tag", name, "--stop-stage", 6, *(f"--set={each}" for each in settings)]
    run("bash", ROOT / "egs/iflytek_dialect/run.sh", *options, "--nj", 1)
    rows = json.loads(leitai("compare", demo.exp, demo.exp.with_name(name), "--json").stdout)["rows"]
    assert [row["scores"]["accuracy"] > 2 * 100 / 6 for row in rows] == [True, True]  # twice chance
