"""Whisper's encoder under a classifier and a detector, and Whisper as a row to compare with."""

import json
import shutil
import sys

import numpy as np
import pytest
import safetensors.torch
import soundfile
import torch
import transformers

from leitai.bin.configure_detection import fitted_to
from leitai.config import merged, read_yaml
from leitai.data.features import store_features
from leitai.data.manifests import read_cuts
from leitai.errors import UserError
from leitai.models.whisper import FRAME_SAMPLES, PEAK, WhisperConfig
from leitai.runtime.classifier import Classifier
from leitai.runtime.frontend import rows_of
from leitai.stutter.detector import Detector
from leitai.training import experiment
from leitai.training.checkpoints import load_weights
from leitai.training.pretrained import WhisperExtractor, whisper_parts
from leitai.whisper import load_whisper
from tests import test_detection
from tests.helpers import (
    BEEP_HZ,
    CONF,
    ENVIRONMENT,
    ROOT,
    beeps,
    leitai,
    named_recipe,
    needs_whisper,
    recipe,
    results,
    run,
    write_table,
)


def untrained_whisper(folder, seed=0):
    torch.manual_seed(seed)
    sizes = {"d_model": 32, "encoder_layers": 3, "decoder_layers": 1, "init_std": 0.2}
    sizes |= {
        f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in (("attention_heads", 2), ("ffn_dim", 32))
    }
    transformers.WhisperForConditionalGeneration(transformers.WhisperConfig(**sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return untrained_whisper(tmp_path_factory.mktemp("my whisper"))


def system(conf, **changes):
    return experiment.parse_config(merged(read_yaml(conf / "whisper.yaml"), changes), "test")


def trained(config, manifests, folder):
    extractor = WhisperExtractor(whisper_parts(config.whisper).frozen)
    store_features(read_cuts(manifests), config.frontend, True, folder / "features", 1, extractor)
    experiment.write_config(folder / "config.yaml", config)
    experiment.train(folder / "config.yaml", manifests, folder / "features", folder / "checkpoints", ngpu=0)
    experiment.finalize(manifests, folder / "features", folder / "checkpoints", folder / "model")
    return folder / "model"


def test_on_thirty_seconds_it_is_whispers_own_encoder():
    needs_whisper()
    processor, whisper = load_whisper("tiny", "")
    samples = np.pad(beeps(440, 29), 8000)
    peak = processor(samples, sampling_rate=16000).input_features.max() * 4 - 4
    features = processor(samples * 10 ** ((PEAK - peak) / 2), sampling_rate=16000, return_tensors="pt").input_features
    frozen = whisper_parts(WhisperConfig(source="openai/whisper-tiny")).frozen
    with torch.no_grad():
        ours = whisper.get_encoder().layer_norm(frozen(torch.from_numpy(rows_of(samples, FRAME_SAMPLES))[None]))
        torch.testing.assert_close(ours, whisper.get_encoder()(features)[0], atol=0.02, rtol=0)


@torch.no_grad()
def test_a_clip_has_frames_for_its_own_length_and_padding_changes_nothing(source):
    frozen, learning = whisper_parts(WhisperConfig(source=source, tuned_layers=1, size=8))
    learning.norm.running_mean.normal_()
    lengths, rows = torch.tensor([40, 5, 22]), torch.randn(3, 40, FRAME_SAMPLES)
    rows *= (torch.arange(40) < lengths[:, None])[..., None]
    together, _ = learning.eval()(frozen(rows, lengths), lengths)
    for item, length in enumerate(lengths):
        alone, _ = learning(frozen(rows[item, None, :length]))
        torch.testing.assert_close(together[item, : (length + 1) // 2], alone[0], atol=1e-4, rtol=0)
    assert WhisperExtractor(frozen)(beeps(400, 61)).shape == (61 * 50, 32)


@pytest.mark.parametrize(("tuned", "augment"), [(0, {}), (1, {"speeds": [0.95, 1.05], "crop_seconds": 0.6})])
def test_a_classifier_learns_and_needs_whisper_no_longer(lab, tmp_path, tuned, augment):
    own = untrained_whisper(tmp_path / "w")
    encoder = {"source": own, "layers": 2, "tuned_layers": tuned}
    config = system(
        CONF,
        model={"encoder": encoder},
        augment=augment,
        train={"batch_items": 6, "optimizer": {"learning_rate": 0.01}},
    )
    folder = trained(config, lab.manifests, tmp_path)
    weights, before = load_weights(folder / "model.safetensors"), load_weights(tmp_path / "w" / "model.safetensors")
    changed = [weights[name] - before["model.encoder.layers.1.fc1.weight"] for name in weights if "fc1.weight" in name]
    assert [0 < change.abs().max() < 0.03 for change in changed] == [True] * tuned
    shutil.rmtree(own)
    classifier = Classifier(folder)
    assert classifier.card["outside_data"] == ["the pretrained model Whisper w"]
    for label, hz in BEEP_HZ.items():
        assert classifier.labels[classifier.log_posteriors(beeps(hz, seed=999)[None], 16000).argmax()] == label
    for odd in (np.zeros((1, 8000), np.float32), beeps(400)[None, :3], beeps(400, 31)[None]):
        assert np.isfinite(classifier.log_posteriors(odd, 16000)).all()
    program = "import sys, leitai.commands.apply_classifier; assert not {'torch', 'transformers'} & set(sys.modules)"
    run(sys.executable, "-c", program, cwd=ROOT)

    with pytest.raises(UserError, match="is built on w, and this system on no Whisper"):
        lab.task().starting_weights(folder)
    untrained_whisper(own, seed=1)
    shallower = whisper_parts(WhisperConfig(source=own, layers=1, tuned_layers=1)).learning
    assert not any(f"encoder.inner.tuned.{name}" in weights for name in shallower.tuned.state_dict())
    with pytest.raises(UserError, match="not the one that made the features"):
        experiment.finalize(lab.manifests, tmp_path / "features", tmp_path / "checkpoints", tmp_path / "again")


@pytest.mark.parametrize("augment", [{}, {"stutter": {"probability": 0.5}}])
def test_a_detector_is_tuned_on_what_its_export_gives(source, tmp_path, augment):
    test_detection.prepared(test_detection.release(tmp_path / "a"), tmp_path / "m")
    config = system(test_detection.CONF, model={"encoder": {"source": source}}, augment=augment, train={"epochs": 2})
    detector = Detector(trained(config, tmp_path / "m", tmp_path))
    task = experiment.build_task(config, tmp_path / "m", tmp_path / "features")
    task.model.load_state_dict(load_weights(tmp_path / "model" / "model.safetensors"))
    utt = max((clip.utt for clip in task.clips["dev"]), key=lambda utt: task.store.items[utt].frames)
    cached = task.model.eval()(torch.from_numpy(task.pipeline.plain(utt))[None])[0][0].sigmoid().detach()
    np.testing.assert_allclose(detector.probabilities(task.store.waveform(utt)), cached, atol=0.02)
    assert np.isfinite(detector.probabilities(beeps(400)[:300])).all()
    detector.thresholds[:] = 0
    events, seconds = detector.events([beeps(400, 9)])
    assert seconds == 9
    assert 6 < max(event.end for event in events) <= 9
    with pytest.raises(UserError, match="Add --train-config whisper"):
        fitted_to(tmp_path / "model", read_yaml(test_detection.CONF / "small.yaml"))


def test_a_whisper_that_cannot_be_had_is_named_with_the_option_for_a_folder(lab, tmp_path):
    offline = ENVIRONMENT | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    options = ["--corpus", lab.corpus, "--work-dir", tmp_path, "--train-config", "whisper", "--nj", 1]
    message = recipe(*options, env=offline, ok=False).stderr
    assert "openai/whisper-medium. It cannot be downloaded" in message
    assert "Give model.encoder.source a folder" in message


@pytest.mark.parametrize(
    ("spoil", "changes", "message"),
    [
        (lambda f: (f / "model.safetensors").write_bytes(b"junk"), {}, "incomplete or damaged"),
        (lambda f: safetensors.torch.save_file({"x": torch.zeros(1)}, f / "model.safetensors"), {}, "no Whisper"),
        (shutil.rmtree, {}, "expected tiny, base"),
        (lambda f: None, {"layers": 4}, "3 layers can be used"),
        (lambda f: None, {"tuned_layers": 4}, "3 layers can be used"),
    ],
)
def test_folders_and_depths_that_cannot_be_used(source, tmp_path, spoil, changes, message):
    spoil(shutil.copytree(source, tmp_path / "w"))
    with pytest.raises(UserError, match=message):
        whisper_parts(WhisperConfig(source=str(tmp_path / "w"), **changes))


def test_the_dialect_challenge_refuses_whisper_unless_told_otherwise(demos, source):
    demo = demos["iflytek_dialect"]
    options = ["--work-dir", demo.work, "--train-config", "whisper", "--nj", 1, "--set", "train.epochs=1"]
    options += ["--set", f"model.encoder.source={source}", "--set", "model.encoder.layers=1"]
    assert "this model used the pretrained model Whisper my whisper" in recipe(*options, ok=False).stderr
    exp = demo.exp.with_name("demo_whisper")
    assert results(exp)["outside_data"]
    assert not (exp / "submission").exists()
    recipe(*options, "--allow-outside-data")
    assert "pretrained model Whisper" in (exp / "submission" / "system_description.md").read_text()


def test_an_untuned_whisper_is_a_row_of_the_recognition_recipes(demos, tmp_path):
    needs_whisper()
    session = next(demos["as70_asr"].corpus.rglob("0051/*.wav"))
    soundfile.write(tmp_path / "silent.wav", np.zeros(16000), 16000)
    rows = [
        {"file": file, "start": 0, "end": 1, "utt": split, "speaker": split, "split": split, "text": "今天"}
        for split, file in (
            ("train", session),
            ("dev", session.parent.parent / "0052" / session.name),
            ("test", "silent.wav"),
        )
    ]
    options = [
        "--corpus",
        write_table(tmp_path / "t.tsv", rows),
        "--work-dir",
        tmp_path / "w",
        "--nj",
        1,
        "--whisper",
        "tiny",
    ]
    named_recipe("as70_asr", *options)
    (row,) = json.loads(leitai("compare", tmp_path / "w", "--json").stdout)["rows"]
    assert (row["experiment"], row["outside_data"]) == ("t_whisper_tiny", ["the pretrained model Whisper tiny"])
    assert (row["parameters"], row["training_seconds"], row["scores"]["cer"]) == (37_760_640, None, 100)
    assert (tmp_path / "w/exp/t_whisper_tiny/decode/dev/whisper.txt").read_text().split()[1:]
    assert "takes no options of training" in named_recipe("as70_asr", *options, "--search", "all", ok=False).stderr

    write_table(tmp_path / "t.tsv", rows[2:])
    named_recipe("as70_asr", *options)
    assert results(tmp_path / "w/exp/t_whisper_tiny")["sets"].keys() == {"test"}
    assert "decode it with --model or --whisper" in named_recipe("as70_asr", *options[:-2], ok=False).stderr
