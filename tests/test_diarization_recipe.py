"""The diarization recipe, through run.sh as a user runs it."""

import json
import shutil

import pytest
import soundfile

from leitai.data.rttm import read_rttm
from leitai.runtime.card import read_card, write_card
from tests.helpers import ROOT, TINY_DIARIZER, foreign_speaker_model, leitai, results, run, steps, voice_corpus


def recipe(*arguments, **settings):
    return run("bash", ROOT / "run.sh", "--recipe", "ramc_diarization", *arguments, **settings)


@pytest.fixture(scope="module")
def demo(demos):
    return demos["ramc_diarization"]


def test_the_demo_runs_every_stage_and_learns_unheard_voices(demo):
    assert sorted(set(steps(demo.first, "done"))) == list("01234567")
    found = results(demo.exp)
    test = found["sets"]["test"]
    assert test["der_collar"] < 15 and test["cder_strict"] < 60 and found["verification"]["test"]["eer"] < 20
    assert (found["reference"], found["outside_data"], found["data"]["demo"]) == ("dropped", [], True)
    rows = {(row["method"], row["reference"]): row for row in found["comparison"] if row["set"] == "test"}
    assert len(rows) == 5 * 3 and rows["vbx", "baseline"]["jer"] > rows["vbx", "dropped"]["jer"] + 15
    assert rows["short_phrase", "dropped"]["cder_strict"] < rows["vbx", "dropped"]["cder_strict"]


def test_the_submission_scores_as_the_results_say(demo):
    reference = demo.exp.parent.parent / "data" / "demo" / "manifests" / "dialogues" / "test.dropped.rttm"
    scored = json.loads(leitai("score", "cder", reference, demo.exp / "submission.rttm", "--json").stdout)
    assert scored.items() <= results(demo.exp)["sets"]["test"].items()


def test_recipes_that_share_a_work_dir_keep_apart_and_a_second_run_skips_everything(demo, demos):
    assert len({each.exp for each in demos.values()}) == len(demos) > 1
    second = recipe("--work-dir", demo.work, "--nj", "3")
    assert steps(second, "skipped") == steps(demo.first, "done") and not steps(second, "running")


def test_a_trained_model_decodes_a_blind_set_into_a_submission(demo, tmp_path):
    (tmp_path / "blind").mkdir()
    shutil.copy(demo.corpus / "MDT2021S003" / "WAV" / "CTS-CN-F2F-2019-11-15-1.wav", tmp_path / "blind" / "new.wav")
    (tmp_path / "blind" / "broken.wav").write_text("no audio")
    soundfile.write(tmp_path / "blind" / "quiet.wav", [0.0] * 16000, 16000)
    options = ["--corpus", tmp_path / "blind", "--model", demo.exp, "--work-dir", tmp_path / "work", "--speakers", "3"]
    assert "2 test recording(s) have no reference" in recipe(*options, ok=False).stdout
    found = read_rttm(tmp_path / "work" / "exp" / "blind_decoded_by_demo" / "submission.rttm")
    assert len({speaker for _, _, speaker in found["new"]}) == 3 and len(found["quiet"] + found["broken"]) == 2

    shutil.copy(demo.corpus / "MDT2021S003" / "WAV" / "CTS-CN-F2F-2019-11-15-160.wav", tmp_path / "blind")
    assert "was trained or tuned on CTS-CN-F2F-2019-11-15-160" in recipe(*options, ok=False).stderr


def test_single_voices_become_dialogues_and_settings_change_without_training(tmp_path):
    (tmp_path / "tiny.yaml").write_text(TINY_DIARIZER)
    options = ["--corpus", voice_corpus(tmp_path / "voices"), "--work-dir", tmp_path / "work"]
    exp = tmp_path / "work" / "exp"
    recipe(*options, "--train-config", tmp_path / "tiny.yaml", "--tag", "own", "--noise", tmp_path / "voices" / "hum")
    found = results(exp / "own")
    assert (found["data"]["layout"], found["outside_data"], found["speakers"]) == ("simulated", ["hum"], "free")
    assert found["sets"]["test"]["der_collar"] < 25

    options += ["--noise", tmp_path / "voices" / "hum"]
    again = recipe(*options, "--tag", "own", "--speakers", "2", "--set", "diarizer.methods=[vbx]")
    assert min(steps(again, "running")) == "4" and results(exp / "own")["method"] == "vbx"
    assert "Choose a new --tag" in recipe(*options, "--tag", "own", "--set", "detector.train.epochs=1", ok=False).stderr

    write_card(exp / "own" / "model", {**read_card(exp / "own" / "model"), "heard": ["inherited"]})
    foreign_speaker_model(tmp_path / "theirs.onnx", ("feats", "embs"), batch=True)
    theirs = ["--embedding-model", tmp_path / "theirs.onnx", "--init-from", exp / "own"]
    imported = recipe(*options, "--train-config", tmp_path / "tiny.yaml", "--tag", "theirs", *theirs)
    assert "train embedding" not in imported.stdout and "tensors are taken over" in imported.stdout
    assert "inherited" in read_card(exp / "theirs" / "model")["heard"]
    recipe(*options, "--fuse", "own", "--fuse", "theirs")
    fusion = results(exp / "voices_fusion")
    assert fusion["outside_data"] == ["hum", "the pretrained model theirs.onnx"]
    assert fusion["method"] == "fusion" and fusion["sets"]["test"]["der"] < 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--noise", "absent"], "--noise absent does not exist"),
        (["--model", ".", "--set", "diarizer.rounds=1"], "take no --train-config, --set"),
        (["--model", ".", "--tag", "demo"], "whose results would be lost"),
        (["--speakers", "two"], "a range such as 2-5"),
        (["--reference", "droped"], "nearest is 'dropped'"),
    ],
)
def test_mistakes_stop_before_training(demo, options, message):
    done = recipe("--work-dir", demo.work, "--tag", "mistaken", *options, ok=False)
    assert message in done.stderr and "Stage 3" not in done.stdout
