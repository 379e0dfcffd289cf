"""Every restoration system trains and exports, and the baseline learns a codec's tokens."""

from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import torch
import transformers

from leitai.config import merged, read_yaml
from leitai.data.audio_bank import finish_bank, store_job
from leitai.data.corpus import ReadOptions
from leitai.data.readers import read_corpus
from leitai.errors import UserError
from leitai.models.restorer import RestorerNetwork
from leitai.models.token_generator import TokenGenerator
from leitai.restoration.measuring import look_ahead_ms
from leitai.restoration.stages.prepare import prepare_restoration
from leitai.runtime.frontend import resample
from leitai.runtime.restorer import Restorer
from leitai.runtime.token_restorer import TokenRestorer, guess_tokens
from leitai.tasks.restoration.listener import SPEECH_LEVEL, Listener
from leitai.training import experiment
from leitai.training.checkpoints import Checkpoints
from leitai.whisper import load_whisper
from local.espeak import Synthesizer, Voice
from tests.helpers import ROOT, beeps, needs_whisper

CONF = ROOT / "egs" / "ccf_restoration" / "conf"
RATE = 44100
ONE_STEP = {
    "loss": {"listener": "none"},
    "crops": {"seconds": 0.3, "per_epoch": 2, "for_dev": 2},
    "train": {"epochs": 1, "batch_items": 2},
}


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    folder = tmp_path_factory.mktemp("restorers")
    for speaker in "abc":
        (folder / "voices" / speaker).mkdir(parents=True)
        for periods_a_hop in (4, 9, 15, 24):  # so that a tone has the same tokens in every frame
            tone = 0.5 * np.sin(2 * np.pi * periods_a_hop * np.arange(round(0.3 * RATE)) / 512)
            soundfile.write(folder / "voices" / speaker / f"{periods_a_hop}.wav", tone, RATE)
    corpus = read_corpus(folder / "voices", ReadOptions(""), "leitai.data.audio_folder")
    prepare_restoration([corpus], folder / "manifests", {"demo": False})
    store_job(folder / "manifests", folder / "audio", 1, 1)
    finish_bank(folder / "manifests", folder / "audio")
    return folder / "manifests", folder / "audio"


def system(name, *changes):
    settings = read_yaml(CONF / f"{name}.yaml")
    for change in changes:
        settings = merged(settings, change)
    return experiment.parse_config(settings, name)


def trained(config, bank, exp):
    experiment.write_config(exp / "config.yaml", config)
    experiment.train(exp / "config.yaml", *bank, exp / "checkpoints", ngpu=0)
    experiment.finalize(*bank, exp / "checkpoints", exp / "model")
    return Restorer(exp / "model")


def count(network):
    return sum(parameter.numel() for parameter in network.parameters())


@pytest.mark.parametrize("name", ["small", "full", "adversarial"])
def test_a_system_takes_a_step_and_streams_as_torch_does(bank, tmp_path, name):
    first_phase = {"pretrain": ONE_STEP} if name != "full" else {}
    card = trained(system(name, ONE_STEP, first_phase), bank, tmp_path).card
    assert card["parameters"] < 10e6 and card["multiply_adds_a_second"] > 86 * card["parameters"]


def test_the_listener_hears_what_whisper_does_and_is_declared_but_not_stored(bank, tmp_path):
    needs_whisper()
    listener, (processor, whisper) = Listener("tiny"), load_whisper("tiny", "")
    speech = np.resize(Synthesizer().speak("今天，老师，回家", "cmn", Voice("m1", 50, 170), 16000), 30 * 16000)
    speech = speech / speech.std() + np.random.default_rng(0).normal(0, 0.01, len(speech)).astype(np.float32)
    features = processor(SPEECH_LEVEL * speech, sampling_rate=16000, return_tensors="pt").input_features
    # Whisper centres its first frame on the first sample.
    ours = torch.from_numpy(np.pad(resample(speech, 16000, RATE), 551))[None]
    with torch.no_grad():
        found, wanted = listener._encoded(listener._powers(ours)[:, :3000]), whisper.get_encoder()(features)[0]
        errors = [listener(ours[:, :RATE] + level * torch.randn(1, RATE), ours[:, :RATE]) for level in (0, 0.1, 1)]
    assert torch.cosine_similarity(found, wanted, dim=2).mean() > 0.95
    assert errors[0] < 0.02 < errors[1] < errors[2]

    with_listener = system("small", ONE_STEP, {"pretrain": None, "loss": {"listener": "tiny"}})
    assert trained(with_listener, bank, tmp_path).card["outside_data"] == ["the pretrained model Whisper tiny"]
    assert (tmp_path / "model" / "model.safetensors").stat().st_size < 1e6


def test_an_untrained_restorer_leaves_speech_alone():
    samples = torch.from_numpy(beeps(400, 1, RATE))[None]
    with torch.no_grad():
        found = RestorerNetwork(system("small").model).restore(samples)
    assert (found - samples).std() < 0.05 * samples.std()


def test_the_baseline_has_the_published_size_without_its_unused_weights():
    with torch.device("meta"):
        generator = TokenGenerator(system("baseline").model, 9, 1024)
    assert (count(generator.encoder), count(generator)) == (15_220_308, 45_654_311 - 2_099_029)


def test_decoding_keeps_the_surest_tokens_first():
    wanted, seen = np.arange(40).reshape(2, 20) % 16, []

    def logits_of(tokens):
        seen.append(tokens.copy())
        return np.eye(16)[wanted] * np.linspace(9, 5, 20)[:, None]

    assert np.array_equal(guess_tokens(logits_of, (2, 20), 16, rounds=4), wanted)
    assert [(tokens == 16).sum() for tokens in seen] == [40, 36, 28, 15] and (seen[1][:, :2] != 16).all()


@pytest.mark.parametrize("samples", [100, 4096, 4097, 7168, 20000])
def test_the_baselines_windows_join_without_a_seam(samples):
    stream = TokenRestorer.stream(SimpleNamespace(window=4096, _window=np.copy), 2)
    audio = np.random.default_rng(0).normal(size=(2, samples)).astype(np.float32)
    parts = [stream(block, False) for block in np.array_split(audio, 3, axis=1)] + [stream(audio[:, :0], True)]
    np.testing.assert_allclose(np.concatenate(parts, axis=1), audio, atol=1e-5)


def test_the_baseline_learns_a_small_codecs_tokens_and_decodes_without_it(bank, tmp_path):
    torch.manual_seed(0)
    sizes = {"encoder_hidden_size": 2, "decoder_hidden_size": 16, "n_codebooks": 2, "codebook_size": 16}
    codec = transformers.DacModel(transformers.DacConfig(sampling_rate=RATE, **sizes))
    for module in codec.modules():
        if isinstance(module, torch.nn.Conv1d):
            torch.nn.init.kaiming_normal_(module.weight, nonlinearity="linear")
    codec.save_pretrained(tmp_path / "codec")
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.Wav2Vec2BertModel(transformers.Wav2Vec2BertConfig(**sizes)).save_pretrained(tmp_path / "teacher")
    transformers.SeamlessM4TFeatureExtractor().save_pretrained(tmp_path / "teacher")
    small = {
        "codec": str(tmp_path / "codec"),
        "semantic": {"teacher": str(tmp_path / "teacher"), "layer": 1},
        "model": {"size": 32, "heads": 2, "encoder_blocks": 1, "token_blocks": 1},
        "rounds": 3,
        "degradation": {"shares": {"coded": 0, "processed": 0}, "reverb": 0, "band_limit": 0, "snr_db": [15, 25]},
        "crops": {"seconds": 0.3, "per_epoch": 120, "for_dev": 16},
        "train": {
            "epochs": 8,
            "batch_items": 8,
            "optimizer": {"kind": "muon", "learning_rate": 0.01, "warmup_steps": 15},
        },
    }
    restorer = trained(system("baseline", small), bank, tmp_path)
    history = Checkpoints(tmp_path / "checkpoints").outcome()["history"]
    assert history[-1]["accuracy"] > max(history[0]["accuracy"] + 10, 65)
    audio = beeps(320, 0.7, RATE)[None]
    assert np.array_equal(restorer(audio, RATE), restorer(audio, RATE)) and restorer(audio, 8000).shape == audio.shape
    assert look_ahead_ms(restorer, audio[0]) > 50 and len(restorer.card["outside_data"]) == 2
    with pytest.raises(UserError, match="--set codec=FOLDER"):
        experiment.build_task(system("baseline", small, {"codec": str(tmp_path / "absent")}), *bank)
