"""A small model of WeNet's, and what WeNet computes with it."""

import json

import numpy as np
import pytest
import soundfile
import torch

from leitai.models.u2pp import U2pp, U2ppConfig
from leitai.recognition import wenet
from leitai.recognition.attention_search import Tree
from leitai.recognition.recognizer import Recognizer, combined
from leitai.recognition.settings import Search
from leitai.recognition.streaming import StreamingEncoder, concatenated
from leitai.tasks.recognition.config import RecognitionConfig
from leitai.tasks.recognition.export import write_recognizer
from leitai.tasks.recognition.task import u2pp_losses
from leitai.training.config import OptimizerConfig
from leitai.training.optimizers import learning_rate
from tests.helpers import golden, leitai

INPUTS = ("speech", "tones_clean", "tones_noisy", "tones_short", "min7")
MODES = ("ctc_greedy_search", "ctc_prefix_beam_search", "attention", "attention_rescoring")


@pytest.fixture(scope="module")
def folder():
    return golden("u2pp")


@pytest.fixture(scope="module")
def network(folder):
    return wenet.load(folder)[0].requires_grad_(False)


@pytest.fixture(scope="module", params=["as it is", "exported"])
def recognizer(request, folder, tmp_path_factory):
    if request.param == "as it is":
        return Recognizer(folder)
    exported = tmp_path_factory.mktemp("exported")
    write_recognizer(*wenet.load(folder), [np.load(folder / "speech.npz")["feats"]], exported, {"task": "recognition"})
    return Recognizer(exported)


def losses(network, features, lengths, units, counts, chunk=0):
    features, lengths, units, counts = map(torch.as_tensor, (features, lengths, units, counts))
    batch = {"lengths": lengths.long(), "units": units.long().clamp(min=0), "units_counts": counts.long()}
    encoded, _ = network.encoder(features, lengths, chunk)
    found = u2pp_losses(network, RecognitionConfig(task="recognition"), 2, encoded, batch)
    return encoded, [found[name] / len(features) for name in ("loss", "ctc", "attention", "left", "right")]


@pytest.mark.parametrize("name", INPUTS)
def test_the_encoder_and_the_losses(folder, network, name):
    case = np.load(folder / f"{name}.npz")
    features = torch.from_numpy(case["feats"])[None]
    np.testing.assert_allclose(network.encoder.subsampling(features)[0], case["embed_out"], atol=1e-4)
    for mode, chunks in {"full": (), "chunk16": (16,), "chunk4_left2": (4, 2)}.items():
        encoded, _ = network.encoder(features, None, *chunks)
        np.testing.assert_allclose(encoded[0], case[f"enc_{mode}"], atol=1e-4)
        np.testing.assert_allclose(network.ctc(encoded).log_softmax(2)[0], case[f"ctc_logp_{mode}"], atol=1e-4)
    for mode, chunk in {"full": 0, "chunk16": 16}.items():
        _, found = losses(network, features, [features.shape[1]], case["target"][None], [len(case["target"])], chunk)
        np.testing.assert_allclose(found, case[f"loss_{mode}"], atol=1e-3)


def test_a_padded_batch(folder, network):
    case = np.load(folder / "batch.npz")
    encoded, found = losses(network, *(case[name] for name in ("feats", "feats_lengths", "target", "target_lengths")))
    np.testing.assert_allclose(found, case["loss_full"], atol=1e-3)
    for own, expected, length in zip(encoded, case["enc_full"], case["enc_lengths"], strict=True):
        np.testing.assert_allclose(own[:length], expected[:length], atol=1e-4)


def streamed(recognizer, features, *chunks):
    encoder = StreamingEncoder(recognizer.network("fp32"), recognizer.frontend, *chunks)
    encoder.features = features
    return concatenated(list(encoder.accept(np.zeros(0, np.float32), last=True)))


@pytest.mark.parametrize("name", INPUTS)
def test_every_search_whole_and_streamed(folder, recognizer, name):
    case, expected = np.load(folder / f"{name}.npz"), json.loads((folder / "expected.json").read_text())[name]
    encodings = {
        "full": recognizer.network("fp32").encode(case["feats"]),
        "chunk16": streamed(recognizer, case["feats"], 16),
    }
    np.testing.assert_allclose(encodings["chunk16"].frames, case["enc_chunk16_streamed"], atol=1e-4)
    np.testing.assert_allclose(streamed(recognizer, case["feats"], 4, 2).frames, case["enc_chunk4_left2"], atol=1e-4)
    for side, key in (("left", "dec_l2r_logp"), ("right", "dec_r2l_logp")):
        tree = Tree([tuple(case["target"][:: 1 if side == "left" else -1])], 2)
        found = tree.next_units(recognizer.network("fp32"), side, encodings["full"].frames, tree.paths[0])
        np.testing.assert_allclose(found, case[key], atol=1e-4)

    for context, encoded in encodings.items():
        for mode in MODES:
            assert list(recognizer.best(encoded, Search.parse(mode))) == expected[context][mode]["ids"]
        search, weights = Search("attention_rescoring"), recognizer.weights["plain"]
        beam = recognizer.prefix_beam(search, weights)
        beam.advance(encoded.log_probs)
        ranked = beam.hypotheses()
        assert [list(units) for units, _ in ranked] == [each["ids"] for each in expected[context]["nbest"]]
        decoders = recognizer.decoder_scores(ranked, encoded.frames, search)
        scores = np.stack([[score for _, score in ranked], *decoders, combined(ranked, decoders, weights)], axis=1)
        np.testing.assert_allclose(scores, case[f"nbest_scores_{context}"], atol=1e-4)


def test_from_audio_to_text(folder):
    expected, frontend = json.loads((folder / "expected.json").read_text()), wenet.describe(folder).frontend
    answers = [json.loads(line) for line in leitai("apply", folder, folder / "wav", "--json").stdout.splitlines()]
    assert [each["text"] for each in answers] == [
        expected[n]["full"]["attention_rescoring"]["text"] for n in INPUTS[:4]
    ]
    for name in INPUTS[:4]:
        features = frontend.fbank(soundfile.read(folder / "wav" / f"{name}.wav")[0])
        np.testing.assert_allclose(features, np.load(folder / f"{name}.npz")["feats"], atol=1e-3)


def test_every_full_size_weight_has_its_counterpart(folder):
    with torch.device("meta"):
        own = U2pp(U2ppConfig(), 80, 4233).state_dict()
    theirs = [line.split("\t")[0] for line in (folder / "state_dict_full_v4233.tsv").read_text().splitlines()[1:]]
    assert sorted(name for ours in own for name in wenet.their_names(ours)) == sorted(theirs)


def test_the_baselines_learning_rate(folder):
    config = OptimizerConfig(schedule="inverse_sqrt", warmup_steps=25000)
    for step, rate in json.loads((folder / "expected.json").read_text())["warmup_lr_0.001_25000"].items():
        assert learning_rate(config, int(step) - 1, 100, 200_000) == pytest.approx(rate)
