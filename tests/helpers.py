import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

from leitai.data.corpus import ReadOptions
from leitai.data.prepare import prepare
from leitai.data.readers import read_corpus
from leitai.dialogues.prepare import prepare_diarization
from leitai.training.export import export_graph

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
SHARED_DATA = SHARED / "data"
CONF = ROOT / "egs" / "iflytek_dialect" / "conf"
DIARIZATION_CONF = ROOT / "egs" / "ramc_diarization" / "conf"
DIARIZATION_LAYOUTS = "local.ramc.layout,local.celebrities,leitai.dialogues.folder"
LAYOUT = "local.iflytek.layout"
BEEP_HZ = {"low": 400, "mid": 1100, "high": 2600}
# Whatever corpus this machine's user has set must not reach the tests.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not (ROOT / "egs" / name.lower()).is_dir()}

TINY_SYSTEM = """
task: classification
frontend: {num_bins: 24}
model:
  encoder: {name: tdnn, channels: 16, output_size: 16}
  dropout: 0.1
train:
  epochs: 8
  batch_seconds: 6
  optimizer: {learning_rate: 0.01}
  validate_every: 2
  average: {count: 2}
"""

TINY_DIARIZER = """
frontend: {num_bins: 24}
augment: {crop_seconds: 0.6}
model: {encoder: {name: tdnn, channels: 8, output_size: 8, stride: 4}, embedding_size: 8, normalize: level}
train: {epochs: 3, batch_seconds: 10, optimizer: {learning_rate: 0.01}}
detector:
  frontend: {num_bins: 12}
  model: {encoder: {name: tdnn, channels: 8, output_size: 8, stride: 4}}
  train: {epochs: 6, batch_seconds: 24, optimizer: {learning_rate: 0.02}}
diarizer:
  settings: {speaker_regularization: [17, 2], shortest_turn: 0.15}
"""


def run(*command, ok=True, **settings):
    """Run a command; its `output` holds both streams."""
    settings.setdefault("env", ENVIRONMENT)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **settings)
    done.output = done.stdout + done.stderr
    assert "Traceback" not in done.output, done.output
    assert (done.returncode == 0) == ok, done.output
    return done


def leitai(*arguments, **settings):
    return run("bash", ROOT / "bin" / "leitai", *arguments, **settings)


def recipe(*arguments, **settings):
    return run("bash", ROOT / "run.sh", "--recipe", "iflytek_dialect", *arguments, **settings)


def beeps(hz, seconds=1.0, rate=16000, seed=0):
    times = np.arange(round(seconds * rate)) / rate
    rng = np.random.default_rng(seed)
    gate = np.sin(2 * np.pi * (4 * times + rng.random())) > 0
    return (0.3 * gate * np.sin(2 * np.pi * hz * times) + 0.003 * rng.standard_normal(len(times))).astype(np.float32)


def write_table(path, rows, delimiter="\t"):
    lines = [rows[0].keys(), *(row.values() for row in rows)]
    path.write_text("".join(delimiter.join(map(str, line)) + "\n" for line in lines), encoding="utf-8")
    return path


def beep_corpus(folder, speakers=6, clips=3):
    """Three classes that any model can learn. Returns the rows of its index.tsv."""
    (folder / "audio").mkdir(parents=True)
    rows = []
    for label, hz in BEEP_HZ.items():
        for speaker in range(speakers):
            for clip in range(clips):
                utt = f"{label}{speaker}-{clip}"
                samples = beeps(hz * (1 + speaker / 100), 0.6 + 0.2 * clip, seed=len(rows))
                soundfile.write(folder / "audio" / f"{utt}.wav", samples, 16000)
                split = {0: "dev", 1: "test"}.get(speaker, "train")
                row = {"utt": utt, "file": f"audio/{utt}.wav", "speaker": f"{label}{speaker}", "label": label}
                rows.append({**row, "split": split, "fold": speaker % 3, "text": label})
    write_table(folder / "index.tsv", rows)
    return rows


def voice_corpus(folder):
    """Single "voices" that are tones, and a folder of noise beside them. Held-out tones lie between trained ones."""
    (folder / "hum").mkdir(parents=True)
    soundfile.write(folder / "hum" / "hiss.wav", np.random.default_rng(0).normal(0, 0.1, 16000), 16000)
    rows = []
    for number in range(12):
        soundfile.write(folder / f"{number}.wav", beeps(300 * 1.25**number, 15, seed=number), 16000)
        split = {2: "dev", 8: "dev", 3: "test", 9: "test"}.get(number, "train")
        rows.append({"file": f"{number}.wav", "speaker": f"s{number}", "split": split})
    write_table(folder / "index.tsv", rows)
    return folder


class _Deviations(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(80, 16)

    def forward(self, features):
        return self.linear(features.abs().mean(dim=1))


def foreign_speaker_model(path, names, batch):
    """An untrained network with the inputs and outputs of WeSpeaker's or 3D-Speaker's export."""
    torch.manual_seed(0)
    network, free = _Deviations(), {0: "B"} if batch else {}
    export_graph(network, (torch.zeros(1, 200, 80),), {names[0]: {**free, 1: "T"}, names[1]: free}, path)
    return network


def prepared(corpus, folder, **options):
    about = {"label": options.get("label", "label"), "demo": False}
    prepare(read_corpus(corpus, ReadOptions(**options), LAYOUT), folder, about)
    return folder


def prepared_dialogues(corpus, folder, more_speakers=(), training=True):
    read = read_corpus(corpus, ReadOptions(label=""), DIARIZATION_LAYOUTS)
    prepare_diarization(read, list(more_speakers), folder, {"demo": False}, training=training)
    return folder


def steps(done, outcome):
    return re.findall(rf"^Stage (\d) .*: {outcome}", done.stdout, re.MULTILINE)


def results(exp):
    return json.loads((exp / "results.json").read_text())


def golden(name):
    """Official tools' answers on real corpora, whose licences keep them outside the repository."""
    folder = SHARED / "golden" / name
    if not folder.is_dir():
        pytest.skip(f"the official tools' answers are not in {folder}")
    return folder
