"""The cases are made-up RTTMs with the answers of SpeechClub/CDER_Metric (b509fd7) and nryant/dscore (e02f949)."""

import json

import pytest

from leitai.data.rttm import read_rttm, read_uem, write_rttm
from leitai.errors import UserError
from leitai.metrics.diarization import diarization_scores
from tests.helpers import ROOT, golden, leitai

TURNS = [(0, 4, "a"), (5, 8, "b"), (9, 12, "a"), (13, 14, "b"), (15, 20, "a")]
CLEAN = "SPEAKER 会话 1 0.5 2 <NA> <NA> 甲 <NA> <NA>\nSPEAKER 会话 1 3 1.25 <NA> <NA> 乙 <NA> <NA>\n"


def saved(path, text):
    path.write_bytes(text.encode())
    return path


def rttm(path, **recordings):
    write_rttm(path, recordings)
    return path


def cases(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def check_against_the_official_tools(case, tmp_path):
    sides = [read_rttm(saved(tmp_path / side, case[side])) for side in ("ref", "hyp")]
    regions = read_uem(saved(tmp_path / "uem", case["uem"])) if "uem" in case else None
    found, (cder, der, jer) = diarization_scores(*sides, regions), map(case["expected"].get, ("cder", "der", "jer"))

    if cder["average"] is not None:
        assert found["cder"] == 100 * cder["average"]
    for name, expected in cder["files"].items():
        ours = [found["recordings"][name][key] for key in ("errors", "reference_turns", "hypothesis_turns")]
        assert ours == [expected[key] for key in ("errors", "ref_turns", "hyp_turns")]
    if jer:
        assert found["jer"] == pytest.approx(jer["overall"], abs=1e-4)
        for name, each in found["recordings"].items():
            assert each["jer"] == pytest.approx(jer["files"][name], abs=1e-4)
    for setting, expected in der.items():
        if "overall" in expected:
            found = diarization_scores(*sides, regions, 0.25 * ("0.25" in setting), "no_overlap" in setting)
            pairs = [(each, expected["files"][name]) for name, each in found["recordings"].items()]
            for ours, theirs in [(found, expected["overall"]), *pairs]:
                figures = [theirs[key] for key in ("der", "scored", "miss", "fa", "confusion")]
                assert [ours["der"], *ours["seconds"].values()] == pytest.approx(figures, abs=1e-4)


@pytest.mark.parametrize("case", cases(ROOT / "tests" / "data" / "diarization_cases.jsonl"), ids=lambda c: c["id"])
def test_made_up_cases(case, tmp_path):
    check_against_the_official_tools(case, tmp_path)


def test_real_meetings(tmp_path):
    for case in cases(golden("cder") / "cases.jsonl"):
        check_against_the_official_tools(case, tmp_path)


@pytest.mark.parametrize("metric", ["cder", "der"])
def test_missed_turns_show_in_the_strict_figure_beside_the_official_one(metric, tmp_path):
    files = rttm(tmp_path / "ref", call=TURNS), rttm(tmp_path / "hyp", call=TURNS[:2])
    found = json.loads(leitai("score", metric, *files, "--json").stdout)
    assert [found[key] for key in ("cder", "cder_strict", "der")] == [0, 60, 56.25]
    assert "overall 0.00 60.00 56.25 56.25 0.00 0.00" in " ".join(leitai("score", metric, *files).stdout.split())


def test_a_missing_recording_counts_against_the_system(tmp_path):
    files = rttm(tmp_path / "ref", one=TURNS, two=TURNS), rttm(tmp_path / "hyp", one=TURNS, three=TURNS)
    done = leitai("score", "cder", *files, "--json")
    assert [json.loads(done.stdout)[key] for key in ("cder", "cder_strict", "der", "jer", "missing")] == [50] * 4 + [1]
    assert "wholly missed: two" in done.stderr and "ignored: three" in done.stderr


def test_options_reach_der_and_leave_cder_alone(tmp_path):
    files = rttm(tmp_path / "ref", call=[(0, 10, "a"), (8, 20, "b")]), rttm(tmp_path / "hyp", call=[(0, 10, "x")])
    options = ["--collar", "0.25", "--ignore_overlap", "--uem", saved(tmp_path / "uem", "call 1 2 15\n")]
    found = json.loads(leitai("score", "der", *files, *options, "--json").stdout)
    assert (found["seconds"]["scored"], found["seconds"]["miss"], found["cder"]) == (10, 4.5, 50)


def test_a_collar_that_leaves_nothing_gives_no_der(tmp_path):
    file = rttm(tmp_path / "ref", call=[(1, 1.42, "a")])
    assert json.loads(leitai("score", "der", file, file, "--collar", "0.25", "--json").stdout)["der"] is None
    table = leitai("score", "der", file, file, "--collar=0.25").stdout
    assert "overall 0.00 0.00 - - - - 0.00" in " ".join(table.split())


@pytest.mark.parametrize(
    ("name", "message"),
    [("CTS-15-003", "zero padding"), ("cts-15-3", "letter case"), ("CTS-15-3.wav", "suffix"), ("x", "share no")],
)
def test_ids_spelt_differently_are_explained(tmp_path, name, message):
    files = rttm(tmp_path / "ref", **{"CTS-15-3": TURNS}), rttm(tmp_path / "hyp", **{name: TURNS})
    assert message in leitai("score", "cder", *files, ok=False).stderr


def test_end_times_for_durations_are_pointed_out(tmp_path):
    ref = rttm(tmp_path / "ref", call=TURNS)
    hyp = rttm(tmp_path / "hyp", call=[(start, start + end, speaker) for start, end, speaker in TURNS])
    assert f"{hyp} seems to give end times" in leitai("score", "cder", ref, hyp).stderr
    assert not leitai("score", "cder", ref, ref).stderr


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\t").replace("<NA>", ""),
        CLEAN.replace(" ", "   ").replace("SPEAKER", " speaker"),
        CLEAN.replace(" <NA>\n", "\n"),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        ";; a comment\nSPKR-INFO 会话 1 <NA> <NA> <NA> unknown 甲 <NA> <NA>\n" + CLEAN,
    ],
)
def test_rttm_as_people_save_it(tmp_path, text):
    saved(tmp_path / "a.RTTM", text)
    assert read_rttm(tmp_path / "a.RTTM") == read_rttm(tmp_path) == {"会话": [(0.5, 2.5, "甲"), (3, 4.25, "乙")]}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("乙", "Speaker 2", "no space in a name"), ("1.25", "1,25", "decimal point"), ("1.25", "-1", "from 0 up")],
)
def test_a_line_that_could_be_misread_is_named(tmp_path, old, new, message):
    with pytest.raises(UserError, match=f"line 2.*{message}"):
        read_rttm(saved(tmp_path / "hyp", CLEAN.replace(old, new)))


def test_a_recording_in_two_files_of_a_folder_is_refused(tmp_path):
    for name in ("all.rttm", "one.rttm"):
        saved(tmp_path / name, CLEAN)
    with pytest.raises(UserError, match="Keep one of the files"):
        read_rttm(tmp_path)
