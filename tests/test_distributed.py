"""Several training processes on the CPU against one, and what happens when a process or the disk gives out."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from bench.kills import processes_in, survives
from leitai.errors import UserError
from leitai.models.attention import Dropout, attend, attend_fused, hiding
from leitai.training import experiment
from leitai.training.checkpoints import Checkpoints
from leitai.training.config import TrainConfig
from leitai.training.hardware import Hardware
from leitai.training.memory import fit_passes
from leitai.training.ranks import Ranks
from leitai.training.steps import Steps
from leitai.training.trainer import Trainer
from tests.helpers import ENVIRONMENT, ROOT, TINY_SYSTEM, recipe, run
from tests.test_trainer import CPU, Regression, fit, same_weights

# No batch normalisation and no dropout, so the cut into passes changes only the order of a sum.
PLAIN = {
    "model": {"encoder": {"name": "lstm", "size": 8}, "batch_norm": False, "dropout": 0},
    "train": {"epochs": 3, "precision": "fp32", "optimizer": {"kind": "sgd", "learning_rate": 0.1}},
}
LONG = {"train": {"epochs": 24, "precision": "fp32"}, "compute": {"cpu_processes": 2}}


def training(lab, exp, **changes):
    experiment.write_config(exp / "config.yaml", lab.config(**changes))
    folders = (exp / "config.yaml", lab.manifests, lab.features, exp / "checkpoints")
    return ["bash", str(ROOT / "steps" / "train.sh"), "--ngpu", "0", *map(str, folders)]


def weights(exp):
    return Checkpoints(exp / "checkpoints").averaged()


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def under_way(command, exp):
    """It has saved a checkpoint that it did not find. Afterwards, none of its processes may be left."""
    before = set((exp / "checkpoints").glob("step-*.pt"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = subprocess.Popen(command, env=ENVIRONMENT, start_new_session=True, **pipes)
    try:
        until(lambda: set((exp / "checkpoints").glob("step-*.pt")) - before or process.poll() is not None)
        yield process
        until(lambda: not processes_in(exp))
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def test_two_processes_train_as_one_does_also_where_one_has_no_pass(lab, tmp_path):
    changes = {**PLAIN, "train": {**PLAIN["train"], "batch_seconds": 3.2}}
    steps = Steps(lab.task(**changes), lab.config(**changes).train, SimpleNamespace(rank=0, count=2), None)
    assert {len(passes) for _, passes in steps.requests(0)} == {1, 2}
    assert "on 2 × 1 CPU" in run(*training(lab, tmp_path / "two", **changes, compute={"cpu_processes": 2})).stdout
    one = Checkpoints(lab.train(tmp_path / "one", **changes))
    torch.testing.assert_close(weights(tmp_path / "two"), one.averaged(), atol=1e-5, rtol=0)
    losses = [
        [entry["loss"] for entry in each.outcome()["history"]]
        for each in (one, Checkpoints(tmp_path / "two/checkpoints"))
    ]
    assert losses[0] == pytest.approx(losses[1], abs=1e-5)


def test_with_the_same_passes_two_machines_draw_the_dropout_and_augmentation_of_one(lab, tmp_path):
    changes = {
        "augment": {"crop_seconds": 0.5, "mixup": 0.5, "adversarial": {"probability": 0.5}},
        "train": {"epochs": 2, "precision": "fp32", "optimizer": {"kind": "sgd"}},
        "compute": {"pass_seconds": 3},
        "pretrain": {"model": {"freeze_encoder": False}},
    }
    command = training(lab, tmp_path / "two", **changes)[4:]
    machines = {"LEITAI_NODES": "2", "LEITAI_RUN": "test", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    started = [
        subprocess.Popen(
            [sys.executable, "-m", "leitai.bin.train", "--ngpu=0", *command], env=ENVIRONMENT | machines, cwd=ROOT
        )
        for _ in range(2)
    ]
    assert [process.wait(timeout=300) for process in started] == [0, 0]
    two, one = weights(tmp_path / "two"), Checkpoints(lab.train(tmp_path / "one", **changes)).averaged()
    for name, _ in lab.task(**changes).model.named_parameters():
        torch.testing.assert_close(two[name], one[name], atol=1e-4, rtol=0)


def test_ctrl_c_a_dead_rank_and_a_killed_run_leave_no_process_and_resume_bit_for_bit(lab, tmp_path):
    run(*training(lab, tmp_path / "whole", **LONG))
    exp = tmp_path / "disturbed"
    command = training(lab, exp, **LONG)
    with under_way(command, exp) as process:
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate()[0]
    assert (process.returncode, "which is saved" in said, "Traceback" in said) == (130, True, False), said
    with under_way(command, exp) as process:
        (rank,) = (pid for pid in processes_in(exp) if b"\0RANK=1\0" in Path("/proc", pid, "environ").read_bytes())
        os.kill(int(rank), signal.SIGKILL)
        said = process.communicate()[0]
    assert (process.returncode, "rank 1 was killed by SIGKILL" in said, "Traceback" in said) == (1, True, False), said
    with under_way(command, exp) as process:
        os.killpg(process.pid, signal.SIGKILL)
    assert "resuming after step" in run(*command).stdout
    assert same_weights(weights(exp), weights(tmp_path / "whole"))


def test_a_dead_loader_worker_is_explained_and_a_signalled_one_lets_the_trainer_save(tmp_path):
    class Signalling(Regression):
        made, number, both = 0, signal.SIGKILL, False

        def make_batch(self, split, items, rngs):
            self.made += split == "train"
            if self.made == 40:
                for pid in (os.getpid(), *[os.getppid()] * self.both):
                    os.kill(pid, self.number)
            return super().make_batch(split, items, rngs)

    task, hardware = Signalling(), Hardware(torch.device("cpu"), CPU.threads, workers=1)
    with pytest.raises(UserError, match="a process that makes batches died"):
        fit(tmp_path, task, hardware)
    assert Checkpoints(tmp_path).load_state()["step"] == 30
    task.number, task.both = signal.SIGTERM, True
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path, task, hardware)
    assert 60 < Checkpoints(tmp_path).load_state()["step"] < 75
    assert same_weights(fit(tmp_path), fit(tmp_path / "whole"))


def test_a_full_disk_is_named_and_the_last_checkpoint_stays(lab, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("a small disk cannot be mounted without root")
    try:
        command = training(lab, disk / "exp", train=LONG["train"])
        with under_way(command, disk / "exp") as process:
            while process.poll() is None:
                with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
                    filler.write(bytes(shutil.disk_usage(disk).free))
                time.sleep(0.005)
            said = process.communicate()[0]
        assert (process.returncode, "Free some space" in said, "Traceback" in said) == (1, True, False), said
        (disk / "filler").unlink()
        assert "resuming after step" in run(*command).stdout
        torch.set_num_threads(CPU.threads)
        assert same_weights(weights(disk / "exp"), Checkpoints(lab.train(tmp_path, train=LONG["train"])).averaged())
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_few_kills_across_the_stages_change_nothing(lab, tmp_path):

    (tmp_path / "tiny.yaml").write_text(TINY_SYSTEM)
    options = [
        "--recipe",
        "iflytek_dialect",
        "--corpus",
        lab.corpus,
        "--train-config",
        tmp_path / "tiny.yaml",
        "--nj",
        1,
    ]
    assert len(survives(list(map(str, options)), tmp_path, kills=4, seed=0)) >= 3


@pytest.mark.parametrize("ranks", [1, 2, 3, 8])
@pytest.mark.parametrize(("accumulate", "pass_seconds"), [(1, None), (1, 25), (2, 40)])
def test_a_step_has_the_same_items_on_any_number_of_ranks(ranks, accumulate, pass_seconds):
    task = SimpleNamespace(seconds=lambda _: np.random.default_rng(0).uniform(1, 4, 500))
    config = TrainConfig(batch_seconds=100, accumulate=accumulate, epochs=1)
    alone, cut = (Steps(task, config, SimpleNamespace(count=n), most) for n, most in ((1, None), (ranks, pass_seconds)))
    for (_, whole), (_, passes) in zip(alone.requests(0), cut.requests(0), strict=True):
        assert sorted(np.concatenate(whole)) == sorted(np.concatenate(passes))
        assert len(passes) % ranks == 0
        assert all(len(items) >= 2 and cut.seconds(items) <= (pass_seconds or 100) for items in passes)


def test_the_largest_batch_is_tried_first_and_cut_until_it_fits(lab):
    task = lab.task()
    steps, before = Steps(task, TrainConfig(batch_seconds=12), Ranks(CPU.device), None), task.model.state_dict()
    before = {name: tensor.clone() for name, tensor in before.items()}

    def holding(frames):
        def compute_gradient(batch):
            task.loss(batch, "classifier", 0).backward()
            if batch["features"][..., 0].numel() > frames:
                raise torch.OutOfMemoryError

        return compute_gradient

    fit_passes(steps, holding(400), CPU.device)
    assert 2 < max(steps.seconds(items) for _, passes in steps.requests(0) for items in passes) <= 4
    assert same_weights(before, task.model.state_dict())
    assert all(parameter.grad is None for parameter in task.model.parameters())
    with pytest.raises(UserError, match="do not fit in the GPU's memory"):
        fit_passes(steps, holding(100), CPU.device)


def test_how_a_step_is_computed_may_change_under_its_checkpoints(lab, tmp_path, monkeypatch):
    def out_of_memory(self, progress, after_step=Trainer._after_step):
        after_step(self, progress)
        if self.history and self.steps.pass_seconds > 3:
            raise torch.OutOfMemoryError

    monkeypatch.setattr(Trainer, "_after_step", out_of_memory)
    with pytest.raises(UserError, match=r"Lower compute\.pass_seconds"):
        lab.train(tmp_path / "a", **PLAIN)
    resumed = Checkpoints(lab.train(tmp_path / "a", **PLAIN, compute={"pass_seconds": 3})).averaged()
    monkeypatch.undo()
    torch.testing.assert_close(resumed, Checkpoints(lab.train(tmp_path / "b", **PLAIN)).averaged(), atol=1e-5, rtol=0)


def test_more_gpus_than_there_are_is_said_before_the_features_are_made(lab, tmp_path):
    done = recipe("--corpus", lab.corpus, "--work-dir", tmp_path, "--ngpu", 99, "--nj", 1, ok=False)
    assert "--ngpu 99, but torch" in done.stderr
    assert "Stage 2" not in done.stdout


def test_the_gpus_fused_attention_is_the_cpus():
    queries, keys, values = torch.randn(3, 2, 2, 5, 4).requires_grad_()
    bias = (hiding(torch.arange(5) >= torch.tensor([[5], [2]]))[:, None, None] + torch.randn(2, 1, 5)).requires_grad_()
    found = [function(queries, keys, values, bias, Dropout(0.1).eval()) for function in (attend, attend_fused)]
    torch.testing.assert_close(*found)
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), (keys, bias)) for each in found))
