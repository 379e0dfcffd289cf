import json
import shutil
import sys

import numpy as np
import pytest
import soundfile

from leitai.errors import UserError
from leitai.runtime.classifier import Classifier
from leitai.tasks.classification.finalize import fit_temperature
from leitai.tasks.classification.fusion import fuse
from leitai.tasks.classification.hypotheses import read_labels
from tests.helpers import BEEP_HZ, ROOT, beeps, leitai, prepared, run


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
def answers(tmp_path):
    (tmp_path / "ref").write_text("a kejia\nb kejia\nc minnan\nd minnan\n")
    (tmp_path / "hyp").write_text("d.pcm\tminnan\nb.pcm\tminnan\na.pcm\tkejia\nz.pcm\tkejia\n")
    return tmp_path / "ref", tmp_path / "hyp"


def test_score_prints_json_alone_and_counts_what_is_missing(answers):
    done = leitai("score", "accuracy", *answers, "--json")
    found = json.loads(done.stdout)
    assert (found["accuracy"], found["n"], found["missing"]) == (50, 4, 1)
    assert "no hypothesis and count as errors: c" in done.stderr and "ignored: z.pcm" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "utt\tkejia\tminnan\na\t0\t-5\nb\t-5\t0\nc\t-5\t0\nd\t-5\t0\n",
        "\tutt\tKEJIA\tMinnan\n0\ta\t0\t-5\t\n1\tb\t-5\t0\n2\tc\t-5\t0\n3\td\t-5\t0\n",
        "Scores\n\n,minnan,UTT,note,kejia\n0,-5,a,fine,0\n1,0,b,,-5\n2,0,c,,-5\n3,0,d,,-5\n,,,,\n",
    ],
)
def test_score_takes_posteriors_for_cavg(answers, tmp_path, text):
    (tmp_path / "scores.tsv").write_text(text)
    done = leitai("score", "accuracy", *answers, "--scores", tmp_path / "scores.tsv", "--json")
    assert json.loads(done.stdout)["cavg"] == 0.25


def test_score_imports_no_torch(answers):
    done = run(sys.executable, "-X", "importtime", "-m", "leitai", "score", "accuracy", *answers, cwd=ROOT)
    assert "50.00" in done.stdout
    assert not [name for name in ("torch", "lhotse", "onnxruntime") if f" {name}\n" in done.stderr]


@pytest.mark.parametrize(
    "text",
    [
        "a.pcm\tJi Lu\nb.pcm\t粤语\n",
        "\ufeffa.pcm \t Ji Lu\t\r\n\r\n b.pcm\t粤语",
        "a.pcm Ji Lu\nb.pcm   粤语\n",
        '"a.pcm","Ji Lu"\n"b.pcm","粤语"\n,\n',
        "a.pcm\tJi Lu\t0.9\nb.pcm\t粤语\t0.8\n",
        "a.pcm; Ji Lu\nb.pcm; 粤语\n",
        "Results\n\nFile,Dialect\na.pcm,Ji Lu\nb.pcm,粤语\n",
        "name,lang\na.pcm,Ji Lu\nb.pcm,粤语\n",
        "speaker\tlabel\tutt\ns\tJi Lu\ta.pcm\ns\t粤语\tb.pcm\n",
    ],
)
def test_label_files_as_people_save_them(tmp_path, text):
    (tmp_path / "hyp").write_bytes(text.encode())
    assert read_labels(tmp_path / "hyp") == {"a.pcm": "Ji Lu", "b.pcm": "粤语"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a x\na y\n", "line 2: the id 'a' is repeated"),
        ("a x\nb\n", "line 2: expected an id and a label"),
        ("My results\na\tx\nb\tx\n", "line 1 is laid out unlike the other lines"),
        ("kejia a\nminnan c\n", "share no id"),
        ("a.pcm x\na.wav x\n", "answered twice"),
    ],
)
def test_score_names_faults(answers, text, message):
    answers[1].write_text(text)
    assert message in leitai("score", "accuracy", *answers, ok=False).stderr


def test_an_unknown_option_names_the_nearest(answers):
    assert "The nearest is '--json'" in leitai("score", "accuracy", *answers, "--jsno", ok=False).stderr


def test_run_is_run_sh():
    assert "--train-config" in leitai("run", "--recipe", "iflytek_dialect", "--help").stdout


def test_apply_reads_any_audio_without_torch_from_a_copied_folder(model, tmp_path):
    shutil.copytree(model, tmp_path / "copy")
    folder = tmp_path / "我的 录音"
    folder.mkdir()
    soundfile.write(folder / "high.flac", np.stack([beeps(BEEP_HZ["high"], 70)] * 2).T, 16000)
    soundfile.write(folder / "low.wav", beeps(BEEP_HZ["low"], rate=44100), 44100)
    (folder / "mid.pcm").write_bytes((beeps(BEEP_HZ["mid"]) * 32767).astype("<i2").tobytes())
    apply = ["-m", "leitai", "apply", tmp_path / "copy", folder, "--json", "--out", tmp_path / "out"]
    done = run(sys.executable, "-X", "importtime", *apply, cwd=ROOT)
    assert " torch\n" not in done.stderr
    assert [record["label"] for record in records(done)] == ["high", "low", "mid"]
    assert list(records(done)[0]) == ["file", "label", "scores"]
    assert sum(records(done)[0]["scores"].values()) == pytest.approx(1)
    assert read_labels(tmp_path / "out" / "hyp.txt")[str(folder / "low.wav")] == "low"
    assert "exists" in leitai(*apply[2:], ok=False).stderr


def test_a_result_does_not_depend_on_the_other_files(model, lab):
    together = records(leitai("apply", model, lab.corpus, "--json"))
    assert records(leitai("apply", model.parent, together[7]["file"], "--json")) == [together[7]]


def test_apply_goes_on_past_bad_files_and_then_fails(model, tmp_path):
    (tmp_path / "a_empty.wav").touch()
    soundfile.write(tmp_path / "b_silent.wav", np.zeros(16000), 16000)
    soundfile.write(tmp_path / "c_one_sample.wav", np.zeros(1), 48000)
    done = leitai("apply", model, tmp_path, tmp_path / "absent.wav", "--json", ok=False)
    assert "a_empty.wav is empty" in done.stderr and "absent.wav cannot be opened" in done.stderr
    assert [np.isfinite(list(record["scores"].values())).all() for record in records(done)] == [True, True]


def test_a_wrong_or_damaged_model_is_named(model, tmp_path):
    assert "is not a model folder" in leitai("apply", tmp_path, "a.wav", ok=False).stderr
    shutil.copytree(model, tmp_path / "copy")
    (tmp_path / "copy" / "model.onnx").write_bytes(b"cut")
    assert "model.onnx cannot be loaded" in leitai("apply", tmp_path / "copy", "a.wav", ok=False).stderr


def test_a_model_folder_holds_nothing_that_runs(model):
    assert {path.name for path in model.iterdir()} == {"model.json", "model.onnx", "model.safetensors", "config.yaml"}


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = 2 * rng.standard_normal((3000, 5))
    assert fit_temperature(4 * logits, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)) == pytest.approx(
        4, rel=0.1
    )


def test_fusion_is_the_geometric_mean_of_its_members(lab, model, corpus, tmp_path):
    members = [model, lab.model(tmp_path / "other", train={"seed": 1, "epochs": 1})]
    fuse(lab.manifests, members, tmp_path / "fused")
    first, second, fused = (
        np.exp(Classifier(folder).log_posteriors(beeps(700)[None], 16000)) for folder in (*members, tmp_path / "fused")
    )
    assert fused == pytest.approx(np.sqrt(first * second) / np.sqrt(first * second).sum())
    corpus.table.write_text(corpus.table.read_text().replace("\tdev\t", "\ttrain\t"))
    with pytest.raises(UserError, match="another split"):
        fuse(prepared(corpus.folder, tmp_path / "resplit"), members, tmp_path / "leaky")


def test_score_takes_the_table_that_trained_the_model(tmp_path):
    (tmp_path / "ref.csv").write_text("file,speaker,性别\n录音\\a.wav,s,女\n录音\\b.wav,t,男\n")
    (tmp_path / "hyp.txt").write_text("录音/a\t女\n./录音/b.wav\t女\n")
    done = leitai("score", "accuracy", tmp_path / "ref.csv", tmp_path / "hyp.txt", "--label", "性别", "--json")
    assert [json.loads(done.stdout)[key] for key in ("accuracy", "missing")] == [50, 0]


def test_apply_says_what_it_left_out_and_what_was_silent(model, tmp_path):
    soundfile.write(tmp_path / "a.aiff", beeps(BEEP_HZ["low"]), 16000)
    soundfile.write(tmp_path / "quiet.wav", np.zeros(8000), 16000)
    (tmp_path / "notes.txt").touch()
    done = leitai("apply", model, tmp_path, "--json")
    assert len(records(done)) == 2 and records(done)[0]["label"] == "low"
    assert "quiet.wav is silent" in done.stderr and "notes.txt" in done.stderr and "a.aiff" not in done.stderr
