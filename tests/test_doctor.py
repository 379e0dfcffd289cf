import shutil
from types import SimpleNamespace

import torch

from leitai.commands import doctor
from tests.helpers import ENVIRONMENT, leitai


def test_a_sound_corpus_passes_and_a_missing_one_does_not(corpus, tmp_path):
    corpora = {"IFLYTEK_DIALECT": str(corpus.folder), "RAMC_ASR": str(tmp_path / "gone")}
    lines = leitai("doctor", "--work-dir", tmp_path / "new", env=ENVIRONMENT | corpora, ok=False).stdout.splitlines()
    assert f"ok       iflytek_dialect: {corpus.folder} has 54 audio files, about 0.0 hours" in lines
    (problem,) = (line for line in lines if line.startswith("PROBLEM") and "GB free" not in line)
    assert f"ramc_asr: the corpus {tmp_path / 'gone'} does not exist" in problem
    assert not (tmp_path / "new").exists()


def test_damaged_audio_and_an_unknown_layout(corpus, tmp_path):
    for file in (corpus.folder / "audio").glob("high*"):
        file.write_bytes(b"junk")
    assert (
        "6 of 18 files that were tried are unusable"
        in doctor.corpus_findings("as70_asr", corpus.folder, None)[0][1].text
    )
    (tmp_path / "empty").mkdir()
    ((level, text),), _ = doctor.corpus_findings("iflytek_dialect", tmp_path / "empty", None)
    assert (level, str(tmp_path / "empty") in text) == (doctor.PROBLEM, True)


def test_the_disk_must_hold_the_corpuss_features(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100e9))
    assert [[level for level, _ in doctor.disks(tmp_path, hours)] for hours in (50, 2000)] == [["ok"], ["PROBLEM"]]


def test_a_gpu_that_this_torch_cannot_use(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU 0: A card\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    ((level, text),) = doctor.gpus()
    assert (level, "Install a CUDA build" in text) == (doctor.PROBLEM, True)
