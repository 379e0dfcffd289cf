"""What a release wrote opens in every later one. tests/data/format<N> is never regenerated.

Its model is the helpers' TINY_SYSTEM, trained on their generated beeps.
"""

import pytest
import torch

from leitai.config import read_yaml
from leitai.runtime.classifier import Classifier
from leitai.training import experiment
from leitai.training.checkpoints import load_weights
from tests.helpers import ROOT, beeps

MODEL = ROOT / "tests" / "data" / "format1" / "model"


def test_a_model_folder_gives_the_scores_that_it_gave():
    classifier = Classifier(MODEL)
    scores = dict(zip(classifier.labels, classifier.log_posteriors(beeps(1100)[None], 16000), strict=True))
    assert scores == pytest.approx({"high": -4.0640, "low": -4.3535, "mid": -0.0305}, abs=2e-3)


def test_its_configuration_and_weights_still_build_the_same_network(lab):
    config = experiment.parse_config(read_yaml(MODEL / "config.yaml"), MODEL)
    task = experiment.build_task(config, lab.manifests, lab.features)
    task.model.load_state_dict(load_weights(MODEL / "model.safetensors"))
    utt = task.examples["dev"][0].utt
    with torch.no_grad():
        logits = task.model.eval()(torch.from_numpy(task.pipeline.plain(utt))[None])[0]
    assert logits.numpy() == pytest.approx(Classifier(MODEL).logits(task.store.features(utt)), abs=1e-4)
