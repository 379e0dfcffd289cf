"""What large runs rely on: lists on disk, features made on the device, and compiled blocks."""

import hashlib
import json
import os
import tracemalloc

import numpy as np
import pytest
import torch

from bench import scale, shaped_corpora, training
from leitai.augment.config import AugmentConfig
from leitai.augment.pipeline import FeaturePipeline
from leitai.data.disk_list import DiskList, streamed_digest
from leitai.data.feature_store import FeatureStore
from leitai.training.checkpoints import Checkpoints
from leitai.training.padding import feature_batch
from tests.helpers import results

EVERYTHING = {
    "time_stretch": 0.2,
    "tempo_jitter": 0.2,
    "frequency_warp": 0.1,
    "formant_jitter": 0.05,
    "contrast": 0.2,
    "equalizer_db": 3,
    "frequency_masks": {"count": 2, "width": 4},
    "time_masks": {"count": 2, "width": 9},
    "substitutions": {"count": 2, "width": 9},
    "narrow_band": 0.5,
}


def test_a_disk_list_behaves_as_a_list_even_after_a_fork():
    plain = [(number, "字" * number) for number in range(50)]
    stored = DiskList(iter(plain))
    assert (list(stored), len(stored), stored[-1]) == (plain, 50, plain[-1])
    assert list(stored[3::7].at([2, 0, 2])[1:]) == [plain[3], plain[17]]
    assert list(stored.where(lambda item: item[0] < 3).repeated(lambda item: item[0])) == [plain[1], *[plain[2]] * 2]
    assert not DiskList([]) and not DiskList([]).where(bool)
    if not (child := os.fork()):
        os._exit(list(stored) != plain)
    assert list(stored) == plain and os.waitpid(child, 0)[1] == 0


def test_a_disk_list_holds_only_where_its_items_are():
    tracemalloc.start()
    stored = DiskList("x" * 1000 for _ in range(10_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(stored) == 10_000 and peak < 500_000


def test_a_streamed_digest_is_that_of_the_whole_list_so_that_old_checkpoints_resume():
    splits = [[("方", [1, 2], 7), ("b", [], 8)], []]
    whole = hashlib.sha256(json.dumps([["x"], splits]).encode()).hexdigest()
    assert streamed_digest(iter([["x"], map(iter, splits)])) == whole
    assert streamed_digest(iter(splits[0]), repr) == hashlib.sha256(repr(splits[0]).encode()).hexdigest()


@pytest.mark.parametrize("mode", [None, "mean", "level", "root"])
@pytest.mark.parametrize(
    "more", [{}, {"speeds": [0.9, 1.1], "around_mean": True}, {"crop_seconds": 0.7, "noise": {"probability": 0.5}}]
)
def test_features_made_on_the_device_equal_the_workers(lab, mode, more):
    utts = [example.utt for example in lab.task().examples["train"][:9]]
    pipeline = FeaturePipeline(
        FeatureStore(lab.features), lab.config().frontend, AugmentConfig(**EVERYTHING, **more), mode
    )

    def batch():
        items = [pipeline.augmented(utt, np.random.default_rng(seed)) for seed, utt in enumerate(utts)]
        return feature_batch([*items, pipeline.unchanged(utts[0])])

    expected = batch()
    found = pipeline.move_to(torch.device("cpu"))(deferred := batch())
    assert "features" not in deferred
    torch.testing.assert_close(found, expected, atol=2e-3, rtol=1e-4)
    # A tensor left on the CPU would stop this, as it would on a GPU.
    elsewhere = pipeline.move_to(torch.device("meta"))({name: each.to("meta") for name, each in deferred.items()})
    assert elsewhere["features"].shape == expected["features"].shape


@pytest.mark.parametrize("compute", [{"features_on": "device"}, {"compile": True}])
def test_how_a_step_is_computed_does_not_change_what_is_learnt(lab, tmp_path, compute):
    same = {
        "augment": {"speeds": [0.9, 1.1], "crop_seconds": 0.5, **EVERYTHING},
        "model": {"dropout": 0.0},
        "train": {"epochs": 2, "precision": "fp32", "optimizer": {"kind": "sgd"}},
    }
    compiled_before = torch._dynamo.utils.counters["stats"]["unique_graphs"]
    plain, other = (
        Checkpoints(lab.train(tmp_path / name, **same, compute=own)).averaged()
        for name, own in (("plain", {}), ("other", compute))
    )
    torch.testing.assert_close(other, plain, atol=2e-3, rtol=1e-3)
    assert (torch._dynamo.utils.counters["stats"]["unique_graphs"] > compiled_before) == ("compile" in compute)


def test_the_scale_benchmark_runs_on_a_hundredth_of_a_corpus(tmp_path):
    assert shaped_corpora.generate("iflytek", tmp_path / "iflytek", 0.01) == 650
    assert len(scale.measured("iflytek_dialect", tmp_path / "iflytek", tmp_path / "work")) == len(scale.TITLES) - 2
    assert results(tmp_path / "work/exp/iflytek")["sets"]["dev"]["n"] == 50


def test_the_training_benchmark_has_each_baseline_and_best_system_and_runs_on_a_cpu(lab):
    assert set(training.systems([])) >= {
        *(
            "iflytek_dialect/lstm",
            "iflytek_dialect/two_stage",
            "ramc_diarization/baseline",
            "ramc_diarization/resnet34",
        ),
        *("as70_asr/baseline", "as70_asr/e_branchformer_augmented", "as70_sed/baseline", "as70_sed/conformer_bilstm"),
        *("ccf_restoration/baseline", "ccf_restoration/full", "ccf_separation/baseline", "ccf_separation/full"),
    }
    for plain in (False, True):
        speed = training.speed(lab.config().model_dump(mode="json"), lab.manifests, lab.features, 2, plain)
        assert speed.audio_seconds > 0 and speed.gigabytes > 0 and 0 < speed.waiting < 1
