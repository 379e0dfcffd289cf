import numpy as np
import pytest
import torch

from leitai.config import merged, read_yaml
from leitai.data.features import store_features
from leitai.data.manifests import read_cuts
from leitai.models.classifier import with_angular_margin
from leitai.runtime.session import open_session
from leitai.tasks.classification.finalize import export_onnx
from leitai.tasks.classification.network import build_classifier
from leitai.training.experiment import build_task, parse_config, phases
from tests.helpers import CONF

SYSTEMS = sorted(path.stem for path in CONF.glob("*.yaml") if not path.stem.startswith(("defaults", "whisper")))


def network(system, classes=6):
    config = parse_config(read_yaml(CONF / f"{system}.yaml"), system)
    torch.manual_seed(0)
    width = config.frontend.frame_shift if config.model.front else config.frontend.num_bins
    return build_classifier(config.model, config.frontend, classes), width


def parameters(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_sizes_are_the_published_ones():
    assert parameters(network("lstm")[0]) == 91_096
    assert parameters(network("ecapa")[0]) == pytest.approx(6.2e6, rel=0.01)
    convolutions = [m for m in network("resnet34")[0].modules() if getattr(m, "kernel_size", None) == (3, 3)]
    assert len(convolutions) == 33


def test_the_baseline_averages_frame_logits():
    model, bins = network("lstm")
    features = torch.randn(1, 30, bins)
    frames = model.encoder.lstm.forwards[0](features[0])[0]
    torch.testing.assert_close(model(features)[0], model.output(model.embedding(frames)).mean(dim=0))


@pytest.mark.parametrize("system", SYSTEMS)
@torch.no_grad()
def test_padding_changes_nothing_and_onnx_equals_torch(system, tmp_path):
    model, bins = network(system)
    for module in model.modules():  # fresh statistics would map padding to zero, and hide a missing mask
        if isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
            module.running_mean.normal_(std=0.2)
            module.weight.fill_(1)
    model.eval()
    lengths, features = torch.tensor([61, 8, 34]), torch.randn(3, 61, bins)
    together = model(features, lengths)
    export_onnx(model, bins, tmp_path / "model.onnx")
    session = open_session(tmp_path / "model.onnx", threads=1)
    for item, length, expected in zip(features, lengths, together, strict=True):
        alone = item[None, :length]
        torch.testing.assert_close(model(alone)[0], expected, atol=1e-4, rtol=1e-4)
        np.testing.assert_allclose(session.run(None, {"features": alone.numpy()})[0][0], expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_phase_of_every_system_takes_a_step_in_bf16(system, lab, tmp_path):
    settings = read_yaml(CONF / f"{system}.yaml")
    if settings.get("augment", {}).get("crop_seconds"):
        settings["augment"]["crop_seconds"] = 0.2
    config = parse_config(merged(settings, {"augment": {"longest_seconds": 0.6}}), system)
    store_features(read_cuts(lab.manifests, ["train"]), config.frontend, True, tmp_path, job=1)
    for phase in phases(config):
        task = build_task(phase, lab.manifests, tmp_path)
        batch = task.make_batch("train", [0, 3], [np.random.default_rng(seed) for seed in (0, 1)])
        with torch.autocast("cpu", torch.bfloat16):
            loss = task.loss(batch, "classifier", 0.5)
        loss.backward()
        assert loss > 0 and all(p.grad.isfinite().all() for p in task.model.parameters() if p.grad is not None)


def test_the_margin_widens_the_true_classes_angle_only():
    angles = torch.linspace(0.01, 3.13, 50)
    logits = 30 * torch.stack([angles.cos(), angles.sin()], dim=1)
    changed = with_angular_margin(logits, torch.zeros(50, dtype=torch.long), margin=0.2, scale=30)
    torch.testing.assert_close(changed[:45, 0], 30 * (angles[:45] + 0.2).cos(), atol=1e-3, rtol=0)
    assert torch.equal(changed[:, 1], logits[:, 1]) and (changed[:, 0].diff() < 0).all()


def test_a_transcript_longer_than_its_frames_leaves_the_loss_finite(lab):
    task = lab.task(loss={"phone_weight": 1})
    task.examples["train"] = list(task.examples["train"])
    task.examples["train"][0] = task.examples["train"][0]._replace(phones=(1, 2) * 200)
    task.examples["train"][1] = task.examples["train"][1]._replace(phones=())
    task.loss(task.make_batch("train", [0, 1, 2], None), "classifier", 0).backward()
    assert all(parameter.grad.isfinite().all() for parameter in task.model.parameters())
    assert task.model.phone_output.weight.grad.any()
