import json
import os
import re
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import torch

from leitai.config import write_yaml
from leitai.data.corpus import ReadOptions
from leitai.data.prepare import prepare
from leitai.data.readers import read_corpus
from leitai.dialogues.prepare import prepare_diarization
from leitai.models.u2pp import U2pp, U2ppConfig
from leitai.recognition.wenet import their_names
from leitai.training.export import export_graph

ROOT = Path(__file__).resolve().parent.parent
MODELS = ROOT / "tests" / "data" / "format1"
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

TINY_RECOGNIZER = """
task: recognition
frontend: {num_bins: 12}
augment: {time_stretch: 0.1, time_masks: {count: 1, width: 2}}
model:
  encoder: {size: 16, heads: 1, feed_forward: 16, blocks: 1, kernel: 3, subsampling_channels: 8, prefer_near: true}
  decoder: {heads: 1, feed_forward: 8, left_blocks: 1, right_blocks: 0}
  pinyin_heads: [{units: phones, after_block: 1, weight: 0.1}]
  share_sounds: true
loss: {ctc_weight: 0.8, guided_share: 0.5}
train: {epochs: 20, batch_seconds: 8, precision: fp32, optimizer: {learning_rate: 0.02}, validate_every: 10}
search: {lm_order: 2, lm_weight: 0.1, length_bonus: 0, ctc_weight: 8}
"""

_BRANCHES = {"size": 16, "heads": 2, "gating": 32, "blocks": 2, "kernel": 5, "subsampling_channels": 8}
TINY_ENCODERS = {
    "e_branchformer": {"name": "e_branchformer", "feed_forward": 16, **_BRANCHES},
    "branchformer": {"name": "branchformer", **_BRANCHES},
    "zipformer": {
        "name": "zipformer",
        "strides": [1, 4, 2],
        "layers": [1, 1, 1],
        "sizes": [8, 16, 12],
        "feed_forward": [16, 16, 16],
        "heads": [1, 2, 1],
        "kernels": [5, 3, 5],
        "query_size": 4,
        "value_size": 4,
        "prefer_near": True,
        "subsampling_channels": 8,
    },
}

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


def named_recipe(name, *arguments, **settings):
    return run("bash", ROOT / "run.sh", "--recipe", name, *arguments, **settings)


def recipe(*arguments, **settings):
    return named_recipe("iflytek_dialect", *arguments, **settings)


def beeps(hz, seconds=1.0, rate=16000, seed=0):
    times = np.arange(round(seconds * rate)) / rate
    rng = np.random.default_rng(seed)
    gate = np.sin(2 * np.pi * (4 * times + rng.random())) > 0
    return (0.3 * gate * np.sin(2 * np.pi * hz * times) + 0.003 * rng.standard_normal(len(times))).astype(np.float32)


def write_encoded(path, audio, rate):
    """(channels, time), in a format that soundfile does not write."""
    with av.open(str(path), "w") as container:
        codec = {".m4a": "aac", ".webm": "libopus", ".wma": "wmav2"}[path.suffix]
        layout, bit_rate = "stereo" if len(audio) == 2 else "mono", min(64_000, 4 * rate) * len(audio)
        stream = container.add_stream(codec, rate=rate, layout=layout, bit_rate=bit_rate)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(audio, np.float32), format="fltp", layout=layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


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


def melody(text, rate=16000, seed=0):
    """Each of 低, 中 and 高 is a tone."""
    hz, times = dict(zip("低中高", BEEP_HZ.values(), strict=True)), np.arange(round(0.2 * rate)) / rate
    pause = np.zeros(round(0.15 * rate))
    samples = np.concatenate([pause, *(p for x in text for p in (0.3 * np.sin(2 * np.pi * hz[x] * times), pause))])
    return (samples + 0.003 * np.random.default_rng(seed).standard_normal(len(samples))).astype(np.float32)


def melody_corpus(folder):
    """Transcribed "speech" that any recogniser can learn. Returns the rows of its index.tsv."""
    folder.mkdir(parents=True)
    rng, rows = np.random.default_rng(0), []
    for number in range(60):
        text = "".join(rng.choice(list("低中高"), rng.integers(2, 6)))
        soundfile.write(folder / f"{number}.wav", melody(text, seed=number), 16000)
        split = {0: "dev", 1: "test"}.get(number % 10, "train")
        rows.append({"file": f"{number}.wav", "speaker": f"s{number % 10}", "split": split, "text": f"{text}。"})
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


def cases(name):
    """Made-up input, with the official tools' answers to it."""
    return [
        json.loads(line) for line in (ROOT / "tests" / "data" / name).read_text(encoding="utf-8").split("\n") if line
    ]


def golden(name):
    """Official tools' answers on real corpora, whose licences keep them outside the repository."""
    folder = SHARED / "golden" / name
    if not folder.is_dir():
        pytest.skip(f"the official tools' answers are not in {folder}")
    return folder


def needs_whisper():
    import huggingface_hub

    try:
        huggingface_hub.hf_hub_download("openai/whisper-tiny", "config.json")
    except OSError:
        pytest.skip("Whisper cannot be downloaded")


WENET_UNITS = ["<blank>", "<unk>", *"今天明年早上", "<sos/eos>"]


def tiny_u2pp(right_blocks=1, **encoder):
    torch.manual_seed(0)
    sizes = {"heads": 2, "feed_forward": 24}
    decoder = {**sizes, "left_blocks": 1, "right_blocks": right_blocks}
    config = U2ppConfig(encoder={"size": 16, "blocks": 2, **sizes, **encoder}, decoder=decoder)
    model = U2pp(config, 80, len(WENET_UNITS)).eval().requires_grad_(False)
    model.encoder.subsampling.mean += 10
    model.encoder.subsampling.inverse_deviation *= 0.2
    for block in model.encoder.blocks:
        block.attention.u.normal_()
    return model


def wenet_folder(folder, model, **more_settings):
    """The model as WeNet would have saved it."""
    encoder, decoder, weights = model.config.encoder, model.config.decoder, {"encoder.embed.pos_enc.pe": torch.zeros(1)}
    for name, tensor in model.state_dict().items():
        names = [each if decoder.right_blocks else each.replace("left_decoder.", "") for each in their_names(name)]
        weights |= zip(names, tensor.chunk(len(names)) if len(names) > 1 else [tensor], strict=True)
    sizes = {"attention_heads": encoder.heads, "linear_units": encoder.feed_forward}
    settings = {
        "decoder": "bitransformer" if decoder.right_blocks else "transformer",
        "decoder_conf": {**sizes, "num_blocks": decoder.left_blocks, "r_num_blocks": decoder.right_blocks},
        "encoder_conf": {
            **sizes,
            "output_size": encoder.size,
            "num_blocks": encoder.blocks,
            "cnn_module_kernel": encoder.kernel,
            "cnn_module_norm": f"{encoder.convolution_norm}_norm",
            "causal": encoder.causal,
            "use_dynamic_chunk": encoder.causal,
        },
    }
    write_yaml(folder / "train.yaml", settings | more_settings)
    torch.save(weights, folder / "final.pt")
    (folder / "units.txt").write_text("".join(f"{unit} {index}\n" for index, unit in enumerate(WENET_UNITS)))
    return folder
