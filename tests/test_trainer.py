import os
import signal

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from leitai.errors import UserError
from leitai.runtime.card import read_card
from leitai.training import experiment
from leitai.training.batching import BatchPlan
from leitai.training.checkpoints import Checkpoints, load_weights
from leitai.training.config import AverageConfig, ExperimentConfig, OptimizerConfig, TrainConfig
from leitai.training.hardware import Hardware
from leitai.training.optimizers import ScheduledOptimizer, learning_rate
from leitai.training.task import Objective
from leitai.training.trainer import Trainer
from tests.helpers import prepared

CPU = Hardware(torch.device("cpu"), threads=torch.get_num_threads(), workers=0)
EVERYTHING_ON = {
    "augment": {
        "speeds": [0.9, 1.0, 1.1],
        "gain_db": 6,
        "noise": {"probability": 0.5},
        "reverb": {"probability": 0.5},
        "time_stretch": 0.1,
        "tempo_jitter": 0.2,
        "frequency_warp": 0.1,
        "formant_jitter": 0.1,
        "contrast": 0.1,
        "time_masks": {"count": 1},
        "frequency_masks": {"count": 1},
        "mixup": 0.5,
    },
    "model": {"margin": 0.2, "embedding_size": 8},
    "train": {"epochs": 4, "accumulate": 2, "validate_every": 1, "average": {"by": "dev_loss"}},
}
WINNERS = {
    "augment": {"between_class": 0.5, "adversarial": {"probability": 0.5}},
    "train": {"epochs": 3, "optimizer": {"kind": "scaled_adam", "schedule": "eden"}},
}
TWO_PHASES = {
    "model": {"freeze_encoder": True, "rnn": {"layers": 1, "size": 8}},
    "train": {"epochs": 2, "optimizer": {"kind": "muon"}},
    "pretrain": {"model": {"freeze_encoder": False}, "loss": {"class_weight": 0, "phone_weight": 1}},
}


def same_weights(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)


def interrupt_at(monkeypatch, *calls):
    """Ctrl-C during these training steps, counted over all runs."""
    train_step, count = Trainer.train_step, iter(range(1, 10**6))

    def step(self, batches):
        if next(count) in calls:
            os.kill(os.getpid(), signal.SIGINT)
        return train_step(self, batches)

    monkeypatch.setattr(Trainer, "train_step", step)


class Regression:
    """Two lines fitted by two optimisers, the second to the first one's output."""

    def __init__(self, fault=None):
        torch.manual_seed(0)
        self.model = nn.ModuleDict({"first": nn.Linear(1, 1), "second": nn.Linear(1, 1)})
        self.x, self.fault = torch.linspace(-1, 1, 12)[:, None], fault

    def seconds(self, split):
        return [1.0] * 12

    def objectives(self):
        configs = {
            "first": OptimizerConfig(kind="sgd", learning_rate=0.1),
            "second": OptimizerConfig(learning_rate=0.3),
        }
        return {name: Objective(list(self.model[name].parameters()), config) for name, config in configs.items()}

    def make_batch(self, split, items, rngs):
        if self.fault == "data":
            raise UserError("a.wav is gone")
        return {"x": self.x[items]}

    def loss(self, batch, objective, progress):
        y = self.model["first"](batch["x"])
        error = y - 2 * batch["x"] if objective == "first" else self.model["second"](batch["x"]) + y
        return error.square().mean() * (torch.nan if self.fault == "nan" and progress > 0.5 else 1)

    def validate(self, batches):
        return {"loss": sum(self.loss(batch, "first", 0).item() for batch in batches)}


def fit(folder, task=None, hardware=CPU, **settings):
    task = task or Regression()
    config = TrainConfig(**{"epochs": 30, "batch_seconds": 4, "validate_every": 5, "precision": "fp32", **settings})
    Trainer(task, ExperimentConfig(task="test", train=config), hardware, folder, folder / "events").run()
    return Checkpoints(folder).averaged()


@pytest.mark.parametrize(("changes", "stops"), [(EVERYTHING_ON, (1, 4, 5)), (TWO_PHASES, (3, 14)), (WINNERS, (2, 7))])
def test_a_resumed_run_equals_an_undisturbed_one_bit_for_bit(lab, tmp_path, monkeypatch, changes, stops):
    undisturbed = Checkpoints(lab.train(tmp_path / "a", **changes))
    interrupt_at(monkeypatch, *stops)
    for _ in stops:
        with pytest.raises(KeyboardInterrupt):
            lab.train(tmp_path / "b", **changes)
    resumed = Checkpoints(lab.train(tmp_path / "b", **changes))
    assert same_weights(undisturbed.averaged(), resumed.averaged())
    assert undisturbed.outcome()["history"] == resumed.outcome()["history"]


def test_loader_workers_change_nothing_and_the_seed_does(lab, tmp_path):
    def weights(name, workers, seed):
        changes = {**EVERYTHING_ON, "train": {"epochs": 1, "seed": seed}}
        hardware = Hardware(torch.device("cpu"), threads=1, workers=workers)
        Trainer(lab.task(**changes), lab.config(**changes), hardware, tmp_path / name, tmp_path / "events").run()
        torch.set_num_threads(CPU.threads)
        return Checkpoints(tmp_path / name).averaged()

    first = weights("a", workers=0, seed=0)
    assert same_weights(first, weights("b", workers=2, seed=0))
    assert not same_weights(first, weights("c", workers=0, seed=1))


def test_two_optimisers_each_fit_their_own_loss_and_survive_a_damaged_checkpoint(tmp_path, monkeypatch):
    undisturbed = fit(tmp_path / "a")
    assert [undisturbed[f"{name}.weight"].item() for name in ("first", "second")] == pytest.approx([2, -2], abs=0.05)
    interrupt_at(monkeypatch, 40)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "b")
    os.truncate(tmp_path / "b" / "step-40.pt", 500)
    assert same_weights(undisturbed, fit(tmp_path / "b"))


def test_accumulating_equals_one_large_batch(tmp_path):
    large, summed = (
        fit(tmp_path / "a", batch_seconds=12, epochs=4),
        fit(tmp_path / "b", batch_seconds=5, accumulate=3, epochs=4),
    )
    torch.testing.assert_close(large, summed)


def test_divergence_stops_with_the_last_good_checkpoint(tmp_path):
    with pytest.raises(UserError, match="diverged at step 47"):
        fit(tmp_path, Regression("nan"))
    state = Checkpoints(tmp_path).load_state()
    assert state["step"] == 45 and all(tensor.isfinite().all() for tensor in state["model"].values())
    assert Checkpoints(tmp_path).outcome() is None


def test_a_workers_error_arrives_as_it_was_raised(tmp_path):
    with pytest.raises(UserError, match=r"^a\.wav is gone$"):
        fit(tmp_path, Regression("data"), Hardware(torch.device("cpu"), CPU.threads, workers=1))


def test_tensorboard_gets_training_and_dev_curves(tmp_path):
    fit(tmp_path)
    events = EventAccumulator(str(tmp_path / "events")).Reload()
    assert [event.step for event in events.Scalars("dev/loss")] == list(range(15, 91, 15))
    assert {"train/first_loss", "train/second_learning_rate"} <= set(events.Tags()["scalars"])


def test_averaging_takes_the_best_or_the_last_epochs(tmp_path):
    averaged, checkpoints = fit(tmp_path, average={"count": 3}), Checkpoints(tmp_path)
    members = [load_weights(path)["first.weight"] for path in sorted(tmp_path.glob("epoch-*"))]
    assert checkpoints.outcome()["averaged_epochs"] == [20, 25, 30]
    torch.testing.assert_close(averaged["first.weight"], sum(members) / 3)
    history = [{"epoch": 20, "loss": 0.1}, {"epoch": 25, "loss": 0.3}, {"epoch": 30, "loss": 0.2}]
    assert checkpoints.epochs_to_average(history, AverageConfig(count=2, by="dev_loss")) == [20, 30]


def test_bf16_learns_and_differs_from_fp32(lab, tmp_path):
    found = {p: Checkpoints(lab.train(tmp_path / p, train={"precision": p})) for p in ("fp32", "bf16")}
    assert found["bf16"].outcome()["history"][-1]["accuracy"] == 100
    assert not same_weights(found["fp32"].averaged(), found["bf16"].averaged())


def test_checkpoints_are_never_overwritten_by_other_settings_or_data(lab, corpus, tmp_path):
    folder = lab.train(tmp_path, train={"epochs": 1})
    before = {path: path.read_bytes() for path in folder.iterdir()}
    lab.train(tmp_path, train={"epochs": 1})
    corpus.table.write_text("\n".join(corpus.table.read_text().splitlines()[:-1]))
    with pytest.raises(UserError, match=r"other data.*new --tag"):
        experiment.train(tmp_path / "config.yaml", prepared(corpus.folder, tmp_path / "m"), lab.features, folder, 0)
    with pytest.raises(UserError, match=r"train\.epochs was 1 and is 2.*new --tag"):
        lab.train(tmp_path, train={"epochs": 2})
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


def test_the_second_phase_keeps_the_first_ones_encoder(lab, tmp_path):
    folder = lab.train(tmp_path, **TWO_PHASES)
    first, second = Checkpoints(folder / "pretrain").averaged(), Checkpoints(folder).averaged()
    for name, tensor in second.items():
        assert torch.equal(tensor, first[name]) == name.startswith("encoder."), name


def test_init_from_takes_the_weights_but_not_a_head_for_other_labels(lab, model, corpus, tmp_path):
    start = {"train": {"init_from": str(model), "epochs": 1, "optimizer": {"learning_rate": 1e-9}}}
    source, same_data = load_weights(model / "model.safetensors"), lab.model(tmp_path / "a", **start)
    torch.testing.assert_close(load_weights(same_data / "model.safetensors")["output.weight"], source["output.weight"])
    assert read_card(same_data)["outside_data"] == []

    corpus.table.write_text(corpus.table.read_text().replace("\tlow\t", "\tbass\t"))
    folders = prepared(corpus.folder, tmp_path / "m"), lab.features, tmp_path / "b" / "checkpoints"
    experiment.train(tmp_path / "a" / "config.yaml", *folders, ngpu=0)
    weights = Checkpoints(folders[2]).averaged()
    torch.testing.assert_close(weights["encoder.first.conv.weight"], source["encoder.first.conv.weight"])
    assert not torch.allclose(weights["output.weight"], source["output.weight"], atol=0.01)
    assert experiment.recorded_run(folders[2])["outside_data"] == [f"the pretrained model {model}"]


def test_init_from_applies_again_when_no_checkpoint_survives(lab, model, tmp_path, monkeypatch):
    start = {"train": {"init_from": str(model), "epochs": 1}}
    undisturbed = Checkpoints(lab.train(tmp_path / "a", **start)).averaged()
    interrupt_at(monkeypatch, 1)
    with pytest.raises(KeyboardInterrupt):
        lab.train(tmp_path / "b", **start)
    os.truncate(tmp_path / "b" / "checkpoints" / "step-1.pt", 10)
    assert same_weights(undisturbed, Checkpoints(lab.train(tmp_path / "b", **start)).averaged())


@pytest.mark.parametrize("count", [2, 3, 41, 1000])
def test_batches_hold_everything_once_within_their_seconds(count):
    seconds = np.random.default_rng(count).uniform(0.5, 10, count)
    plan = BatchPlan(seconds, batch_seconds=60)
    for epoch in range(3):
        batches = list(plan.batches(seed=0, epoch=epoch))
        assert len(batches) == len(plan) and sorted(np.concatenate(batches)) == list(range(count))
        assert all(len(batch) >= 2 and len(batch) * seconds[batch].max() <= 60 for batch in batches)
    assert count < 1000 or sorted(plan.batches(0, 0)) != sorted(plan.batches(0, 1))


def test_schedules():
    def rates(schedule, warmup):
        config = OptimizerConfig(learning_rate=0.1, schedule=schedule, warmup_share=warmup)
        return [learning_rate(config, step, 10, 100) for step in range(100)]

    assert rates("halving", 0)[::10] == [0.1] * 4 + [0.1 / 2**k for k in range(1, 7)]
    cosine = rates("cosine", 0.1)
    assert [cosine[i] for i in (0, 9, 55, 99)] == pytest.approx([0.01, 0.1, 0.0505, 0.001], abs=5e-5)
    assert rates("inverse_sqrt", 0.1)[39] == pytest.approx(0.05)


def test_halving_resets_the_momentum():
    weight = nn.Parameter(torch.zeros(()))
    config = OptimizerConfig(kind="sgd", learning_rate=1, schedule="halving", halve_from_epoch=2, warmup_share=0)
    optimizer = ScheduledOptimizer(Objective([weight], config), steps_per_epoch=2, total_steps=4)
    for step in range(3):
        weight.backward()
        optimizer.update(step)
    assert weight.item() == pytest.approx(-(1 + 1.9 + 0.5))
