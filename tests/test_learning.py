"""Every system learns the demo's dialects, judged on voices that it has not heard. Chance is 17%."""

import sys

import pytest

from leitai.config import merged, read_yaml
from leitai.data.features import store_features
from leitai.data.manifests import cuts_with_audio, label_of, read_cuts
from leitai.runtime.classifier import Classifier
from leitai.training import experiment
from leitai.training.checkpoints import Checkpoints
from tests.helpers import CONF, ROOT, prepared, run

# The baseline's ten epochs would be 80 steps here, against 5,600 on the real corpus.
SHORTENED = {
    "lstm": {
        "augment": {"crop_seconds": 1},
        "train": {"epochs": 30, "batch_items": 16, "optimizer": {"halve_from_epoch": 25}},
    },
    "cnn": {"train": {"epochs": 20}},
    "cnn_tone": {"train": {"epochs": 20}},
    "cnn_tdnn": {"train": {"epochs": 20}},
    "xvector_small": {"train": {"epochs": 20}},
    "ecapa_small": {"train": {"epochs": 20}},
    "resnet34_small": {"train": {"epochs": 28}},
    "joint_ctc_small": {"train": {"epochs": 12}},
    "two_stage_small": {"train": {"epochs": 8}, "pretrain": {"train": {"epochs": 12}}},
}


@pytest.fixture(scope="module")
def manifests(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run(sys.executable, "-m", "local.iflytek.demo", folder / "corpus", cwd=ROOT)
    return prepared(folder / "corpus", folder / "manifests")


@pytest.mark.parametrize("system", SHORTENED)
def test_it_learns(system, manifests, tmp_path):
    settings = merged(read_yaml(CONF / f"{system}.yaml"), SHORTENED[system])
    config = experiment.parse_config(merged(settings, {"train": {"average": {"count": 1}}}), system)
    features, checkpoints = tmp_path / "features", tmp_path / "checkpoints"
    store_features(read_cuts(manifests), config.frontend, config.augment.needs_waveforms, features, job=1)
    experiment.write_config(tmp_path / "config.yaml", config)
    experiment.train(tmp_path / "config.yaml", manifests, features, checkpoints, ngpu=0)
    experiment.finalize(manifests, features, checkpoints, tmp_path / "model")

    classifier = Classifier(tmp_path / "model")
    right = [
        classifier.labels[classifier.log_posteriors(audio, cut.sampling_rate).argmax()] == label_of(cut)
        for cut, audio in cuts_with_audio(read_cuts(manifests, ["dev"]))
    ]
    print(f"{system}: {sum(right)} of {len(right)}")
    assert sum(right) / len(right) > 0.4

    # Guessing a phone from its frequency alone costs over 4 nats.
    if config.loss.phone_weight:
        assert Checkpoints(checkpoints).outcome()["history"][-1]["phone_loss"] < 3.5
    if config.pretrain:
        assert Checkpoints(checkpoints / "pretrain").outcome()["history"][-1]["loss"] < 3.5
