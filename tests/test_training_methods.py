"""ScaledAdam, Eden, adversarial augmentation and between-class learning."""

import numpy as np
import pytest
import torch

from leitai.augment.between_class import loudness, mixed
from leitai.augment.config import AdversarialConfig
from leitai.errors import UserError
from leitai.runtime.classifier import Classifier
from leitai.training.adversary import hardened
from leitai.training.config import OptimizerConfig
from leitai.training.optimizers import learning_rate
from leitai.training.scaled_adam import MOST_RMS, ScaledAdam
from tests.helpers import BEEP_HZ, beeps


def descended(start, loss_of, steps):
    weight = torch.nn.Parameter(start.clone())
    optimizer = ScaledAdam([weight], 0.04, 0.9)
    for _ in range(steps):
        loss_of(weight).backward()
        optimizer.step()
        optimizer.zero_grad()
    return weight.detach()


def test_scaled_adams_first_step_is_the_papers():
    start, gradient = torch.tensor([0.3, -0.4, 0.0, 0.0]), torch.tensor([5.0, 1.0, -2.0, 0.1])
    expected = start - 0.04 * 0.25 * gradient.sign() - 0.1 * 0.04 * start
    torch.testing.assert_close(descended(start, lambda weight: weight @ gradient, 1), expected)


def test_scaled_adam_takes_the_same_path_at_any_scale():
    start, target = torch.randn(2, 20, generator=torch.Generator().manual_seed(0))
    large, small = (descended(start * s, lambda w, s=s: (w / s - target).square().sum(), 15) / s for s in (1, 0.05))
    torch.testing.assert_close(large, small, atol=1e-4, rtol=0)


def test_scaled_adam_leaves_zero_and_moves_single_numbers_and_stops_scaling_up():
    assert descended(torch.zeros(3), lambda weight: (weight - 1).square().sum(), 200).tolist() == pytest.approx(
        [1] * 3, abs=0.1
    )
    assert descended(torch.zeros(1), lambda weight: -weight.sum(), 10).item() == pytest.approx(0.04, rel=1e-3)
    large = torch.full((2,), 2 * MOST_RMS)
    torch.testing.assert_close(descended(large, lambda weight: -weight.sum(), 1), large + 0.04 * MOST_RMS)


def test_eden():
    config = OptimizerConfig(schedule="eden", learning_rate=0.045, warmup_steps=500, eden_epochs=3)
    rates = [learning_rate(config, step, 2500, 10**5) for step in (0, 250, 500, 7500)]
    assert rates == pytest.approx([0.0225, 0.03375, 0.045, 0.045 / 2**0.5], rel=2e-3)


def test_the_adversary_raises_the_loss_within_its_step_and_leaves_padding_and_gradients(lab):
    task = lab.task()
    batch, config = task.make_batch("train", [0, 1, 2, 20], None), AdversarialConfig(probability=1, step=0.05)

    def loss_of(batch):
        return task.loss(batch, "classifier", 0)

    def seeded(function, *arguments):
        torch.manual_seed(0)
        return function(*arguments)

    harder = seeded(hardened, batch, loss_of, config)
    change = (harder["features"] - batch["features"]).abs()
    assert change.max() == pytest.approx(0.05, abs=1e-5)
    assert not change[0, batch["lengths"][0] :].any()
    assert seeded(loss_of, harder) > 1.2 * seeded(loss_of, batch)
    assert all(parameter.grad is None for parameter in task.model.parameters())
    assert hardened(batch, loss_of, AdversarialConfig()) is batch


def test_a_step_of_samples_follows_each_items_level(lab):
    config = lab.config(model={"front": {"name": "mel"}})
    assert config.trains_on_samples
    samples = torch.tensor([[0.5, -0.5], [0.01, 0.0]])[..., None].expand(2, 2, 4)
    batch = {"features": samples, "lengths": torch.tensor([2, 1])}
    harder = hardened(batch, lambda batch: batch["features"].sum(), AdversarialConfig(probability=1), of_samples=True)
    torch.testing.assert_close((harder["features"] - samples)[..., 0], torch.tensor([[0.05, 0.05], [0.001, 0]]))


def test_a_mixtures_ratio_is_of_loudness_whatever_the_levels():
    times = np.arange(16000) / 16000
    own, other = (np.sin(2 * np.pi * hz * times).astype(np.float32) for hz in (1000, 100))
    assert 20 * np.log10(loudness(other, 16000) / loudness(own, 16000)) == pytest.approx(-19.1, abs=0.2)
    for level in (1, 0.01):
        spectrum = np.abs(np.fft.rfft(mixed(own, level * other, 0.75, 16000)))
        assert spectrum[1000] / (spectrum[100] * 10 ** (-19.1 / 20)) == pytest.approx(3, rel=0.03)
    assert np.isfinite(mixed(own, 0 * other, 0.5, 16000)).all()


def test_between_class_items_mix_two_classes(lab):
    task = lab.task(augment={"between_class": 1})
    batch = task.make_batch("train", range(36), [np.random.default_rng(seed) for seed in range(36)])
    assert (batch["labels"] != batch["other_labels"]).all()
    assert batch["own_shares"].min() < 0.2 < 0.8 < batch["own_shares"].max()


@pytest.mark.parametrize(
    ("front", "encoder"),
    [
        ({"name": "mel"}, {"name": "vgg", "layers": [1], "channels": [8], "pools": [[2, 4]], "output_size": 16}),
        (
            {"name": "envnet", "filters": 8, "strides": [8, 4]},
            {"name": "resnet", "blocks": [1], "channels": [4], "strides": [[2, 4]], "output_size": 16},
        ),
    ],
)
def test_a_waveform_system_learns_between_classes_and_ignores_the_level(lab, tmp_path, front, encoder):
    changes = {"model": {"front": front, "encoder": encoder}, "augment": {"between_class": 0.5, "crop_seconds": 0.5}}
    classifier = Classifier(lab.model(tmp_path, **changes, train={"epochs": 16}))
    for label, hz in BEEP_HZ.items():
        loud, quiet = (classifier.log_posteriors(gain * beeps(hz, seed=999)[None], 16000) for gain in (1, 0.01))
        assert classifier.labels[loud.argmax()] == label
        np.testing.assert_allclose(loud, quiet, atol=0.02)
    for odd in (np.zeros((1, 8000), np.float32), beeps(400)[None, :3]):
        assert np.isfinite(classifier.log_posteriors(odd, 16000)).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": {"front": {"name": "mel"}}, "augment": {"contrast": 0.1}}, "augment's contrast cannot act"),
        ({"model": {"front": {"name": "envnet", "strides": [3, 1]}}}, "must divide a frame's 160 samples"),
        ({"augment": {"mixup": 1, "between_class": 1}}, "set one to 0"),
        ({"augment": {"between_class": 1}, "loss": {"phone_weight": 1}}, "phones describe one whole utterance"),
    ],
)
def test_settings_that_contradict_each_other(lab, changes, message):
    with pytest.raises(UserError, match=message):
        lab.config(**changes)
