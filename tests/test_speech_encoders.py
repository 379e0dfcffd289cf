"""The encoders that three tasks share, and the transducer."""

import importlib.util
import itertools

import numpy as np
import pytest
import torch

from leitai.config import read_yaml
from leitai.errors import UserError
from leitai.models.subsampling import subsampled
from leitai.models.u2pp import U2pp, U2ppConfig
from leitai.models.zipformer_layer import AttentionWeights, BiasNorm, offset_features, swoosh_l, swoosh_r
from leitai.recognition.graphs import torch_network
from leitai.recognition.hotwords import read_hotwords
from leitai.recognition.network import onnx_network
from leitai.recognition.recognizer import Recognizer
from leitai.recognition.settings import Search
from leitai.recognition.stages.assembly import assemble
from leitai.recognition.streaming import StreamingEncoder, concatenated
from leitai.recognition.transducer_search import transducer_search
from leitai.recognition.units import Units
from leitai.recognition.wenet import Description
from leitai.runtime.frontend import Frontend
from leitai.tasks.recognition.export import write_recognizer
from leitai.tasks.recognition.pruned_loss import SIMPLE_WEIGHT, transducer_loss
from leitai.training import experiment
from tests.helpers import ROOT, TINY_ENCODERS, WENET_UNITS, beeps, leitai, melody_corpus
from tests.test_recognition_stages import configured, decoded, prepared, train

needs_k2 = pytest.mark.skipif(not importlib.util.find_spec("k2"), reason="k2 is not installed")
UNITS = len(WENET_UNITS)
EDEN = {"kind": "scaled_adam", "learning_rate": 0.04, "schedule": "eden", "eden_epochs": 10}
ENCODERS = TINY_ENCODERS | {
    "transformer": {"name": "transformer", "size": 16, "heads": 2, "blocks": 2, "feed_forward": 16}
}


def tiny(name, units=UNITS, transducer=None, **changes):
    torch.manual_seed(0)
    encoder = ENCODERS[name] | changes
    model = U2pp(
        U2ppConfig(encoder=encoder, decoder={"left_blocks": 0}, transducer=transducer), 80, units, pruning=True
    )
    for parameter in model.requires_grad_(False).parameters():  # what starts at zero would hide a fault
        parameter += 0.1 * torch.randn_like(parameter)
    model.encoder.subsampling.normalize_by([10.0] * 80, [5.0] * 80)
    return model.eval()


def full_size(name):
    config = experiment.parse_config(read_yaml(ROOT / "egs/as70_asr/conf" / f"{name}.yaml"), name)
    with torch.device("meta"):
        return U2pp(config.model, 80, 4233)


def size_of(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_sizes_are_the_published_ones():
    assert size_of(full_size("e_branchformer")) == 47_594_002
    unused_in_wenet = 24 * 4 * (256 + 1)
    assert size_of(full_size("branchformer")) + unused_in_wenet == 48_409_339
    assert size_of(full_size("zipformer")) == pytest.approx(66.2e6, rel=0.01)


def test_the_compared_encoders_are_of_one_size():
    sizes = [size_of(full_size(f"small_{name}").encoder) for name in ("conformer", *TINY_ENCODERS)]
    assert max(sizes) < 1.04 * min(sizes)


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize("causal", [True, False])
def test_padding_changes_nothing_and_every_length_gives_the_conformers_frames(name, causal):
    model = tiny(name, **({"causal": causal} if "branchformer" in name else {}))
    lengths = torch.tensor([90, *range(7, 24)])
    features = 10 + 5 * torch.randn(len(lengths), 90, 80)
    batched, layers = model.encoder(features, lengths)
    assert [layer.shape for layer in layers] == [batched.shape] * model.config.encoder.blocks
    for item, length in enumerate(lengths):
        alone, _ = model.encoder(features[item, None, :length])
        torch.testing.assert_close(batched[item, : subsampled(length)], alone[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["branchformer", "e_branchformer"])
@pytest.mark.parametrize("chunks", [(1, None), (4, 2)])
def test_a_causal_branchformer_streams(name, chunks):
    model, frontend, samples = tiny(name, causal=True), Frontend(), beeps(700, 1.5)
    masked, _ = model.encoder(torch.from_numpy(frontend.fbank(samples))[None], None, *chunks)
    streamed = StreamingEncoder(torch_network(model), frontend, *chunks).accept(samples, last=True)
    np.testing.assert_allclose(concatenated(list(streamed)).frames, masked[0], atol=1e-4)


@pytest.mark.parametrize("name", ENCODERS)
def test_onnx_equals_torch_at_any_length_and_in_a_padded_batch(name, tmp_path):
    model = tiny(name, transducer={"size": 8}).plain()
    about = Description(model.config, Frontend(), Units(WENET_UNITS), model.config.encoder.causal)
    write_recognizer(model, about, [Frontend().fbank(beeps(500))], tmp_path, {"task": "recognition"})
    exported = onnx_network(tmp_path, "fp32", 1)
    for frames in (7, 8, 9, 10, 64, 701):
        features = np.random.default_rng(frames).normal(10, 5, (frames, 80)).astype(np.float32)
        np.testing.assert_allclose(exported.encode(features)[0], torch_network(model).encode(features)[0], atol=1e-3)
    both = exported._graph("model")(np.stack([features[:100]] * 2), np.array([100, 37]))[0]
    np.testing.assert_allclose(both[1, : subsampled(37)], exported.encode(features[:37])[0], atol=1e-3)


def test_the_transformers_block_is_torchs_own():
    block = tiny("transformer").encoder.blocks[0]
    theirs = torch.nn.TransformerEncoderLayer(16, 2, 16, batch_first=True, norm_first=True).eval()
    own, after = block.attention, block.after
    theirs.norm1, theirs.norm2, theirs.linear1, theirs.linear2 = own.norm, after.norm, after.expand, after.output
    theirs.self_attn.in_proj_weight.data = torch.cat([own.query.weight, own.project.weight])
    theirs.self_attn.in_proj_bias.data = torch.cat([own.query.bias, own.project.bias])
    theirs.self_attn.out_proj = own.output
    frames = torch.randn(2, 9, 16)
    torch.testing.assert_close(block(frames, None), theirs(frames))


def test_the_zipformers_equations():
    assert swoosh_r(torch.zeros(1)).item() == pytest.approx(0, abs=1e-6)
    assert swoosh_l(torch.tensor(4.0)).item() == pytest.approx(np.log(2) - 0.355)
    norm = BiasNorm(2)
    norm.bias.data, norm.log_scale.data = torch.tensor([1.0, 0.0]), torch.tensor([np.log(2)]).float()
    assert norm(torch.tensor([[[4.0, 3.0]]]))[0, 0].tolist() == pytest.approx([8 / 3, 2])


def test_the_zipformers_position_scores_depend_on_the_offset_alone():
    frames = torch.ones(1, 9, 8)
    scores = AttentionWeights(8, 1, 4)(frames, offset_features(frames), None)[0, 0].log()
    relative = scores - scores.diagonal()[:, None]
    torch.testing.assert_close(relative[1:, 1:], relative[:-1, :-1], atol=1e-5, rtol=0)
    assert not torch.allclose(relative, relative.T, atol=1e-3)


def log_likelihood(head, frames, text):
    """Of every way to say the text with at most one unit a frame."""
    paths = []
    for moments in itertools.combinations(range(len(frames)), len(text)):
        said, total = [0, 0], 0
        for time, frame in enumerate(frames):
            unit = text[len(said) - 2] if time in moments else 0
            total += head.join(head.from_frames(frame), head.predict(torch.tensor(said[-2:]))).log_softmax(0)[unit]
            said += [unit] * bool(unit)
        paths.append(total)
    return torch.stack(paths).logsumexp(0).item()


def test_a_wide_transducer_search_gives_each_texts_likelihood():
    model, frames = tiny("zipformer", 3, {"size": 8}), 3 * torch.randn(4, 16)
    found = transducer_search(torch_network(model), frames.numpy(), 100)
    assert len(found) == 1 + 2 + 4 + 8 + 16
    for text, score in found:
        assert score == pytest.approx(log_likelihood(model.transducer, frames, text), abs=1e-4)


def test_a_hot_word_wins_the_transducer_search(tmp_path):
    network, frames, units = (
        torch_network(tiny("zipformer", transducer={"size": 8})),
        torch.randn(3, 16),
        Units(WENET_UNITS),
    )
    (tmp_path / "hot.txt").write_text("明年: 10")
    plain, favoured = (
        transducer_search(network, frames.numpy(), 4, scorers)[0][0]
        for scorers in ([], [read_hotwords(tmp_path / "hot.txt", units, "utf-8")])
    )
    assert ["明年" in "".join(WENET_UNITS[unit] for unit in text) for text in (plain, favoured)] == [False, True]


@needs_k2
def test_the_pruned_loss_is_the_likelihood_where_nothing_is_pruned():
    model, frames = tiny("zipformer", 5, {"size": 8}), torch.randn(2, 6, 16)
    batch = (frames, torch.tensor([6, 4]), torch.tensor([[1, 4, 4, 2], [3, 2, 0, 0]]), torch.tensor([4, 2]))
    for table in model.simple_joiner.values():  # every unit is then as likely, on each of the 15 and the 6 paths
        table.weight.zero_(), table.bias.zero_()
    simple = 10 * np.log(5) - np.log(15 * 6)
    exact = log_likelihood(model.transducer, frames[0], [1, 4, 4, 2]) + log_likelihood(
        model.transducer, frames[1, :4], [3, 2]
    )
    assert transducer_loss(model, *batch).item() == pytest.approx(SIMPLE_WEIGHT * simple - exact, rel=1e-4)


def trained_model(folder, **changes):
    config = configured(**changes)
    melody_corpus(folder / "corpus")
    manifests = prepared(folder / "corpus", folder, config)
    train(folder, folder, config)
    experiment.finalize(folder / "tokens", folder / "features", folder / "checkpoints", folder / "network")
    assemble(folder / "network", manifests, config.search, folder / "model")
    return decoded(folder / "model", manifests, folder / "decode", ["all"])["sets"]["test"]["searches"]


def test_a_transformer_learns(tmp_path):
    searches = trained_model(tmp_path, model={"encoder": ENCODERS["transformer"] | {"size": 32, "feed_forward": 64}})
    assert searches["attention_rescoring"]["cer"] <= 10


def test_a_zipformer_with_ctc_alone_has_the_searches_that_need_no_decoder(tmp_path):
    model = {"encoder": TINY_ENCODERS["zipformer"], "decoder": {"left_blocks": 0}}
    searches = trained_model(tmp_path, model=model, train={"optimizer": EDEN})
    assert {name.split("+")[0] for name in searches} == {"ctc_greedy", "ctc_prefix_beam", "graph"}
    assert all(own["cer"] <= 10 for own in searches.values())
    for name, message in (("attention_rescoring", "lacks the network"), ("ctc_greedy+chunk16", "not trained to")):
        with pytest.raises(UserError, match=message):
            Recognizer(tmp_path).check(Search.parse(name))
    assert leitai("apply", tmp_path, tmp_path / "corpus" / "1.wav").stdout.split()[-1].strip("低中高") == ""


@needs_k2
def test_a_transducer_learns_under_adversarial_augmentation(tmp_path):
    model = {"encoder": TINY_ENCODERS["zipformer"], "decoder": {"left_blocks": 0}, "transducer": {"size": 16}}
    changes = {"train": {"optimizer": EDEN}, "augment": {"adversarial": {"probability": 0.3}}}
    searches = trained_model(tmp_path, model=model, loss={"ctc_weight": 0.2}, **changes)
    assert max(searches[name]["cer"] for name in ("transducer", "transducer+lm")) <= 10


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        ({"name": "zipfromer"}, "The nearest is 'zipformer'"),
        ({"name": "zipformer", "sizes": [64]}, "one value for each stack"),
        ({"name": "branchformer", "gatting": 4}, "'model.encoder.gatting'. The nearest is 'model.encoder.gating'"),
        ("zipformer", r"write it as \{name: zipformer\}"),
    ],
)
def test_a_wrong_encoder_is_named(encoder, message):
    with pytest.raises(UserError, match=message):
        configured(model={"encoder": encoder})


@pytest.mark.parametrize("file", sorted(ROOT.glob("egs/as70_asr/conf/*former*.yaml")), ids=lambda file: file.stem)
def test_every_system_gives_frames_of_its_size(file):
    config = experiment.parse_config(read_yaml(file), file).model.encoder
    with torch.device("meta"):
        frames, _ = config.build(80).eval()(torch.zeros(1, 40, 80))
    assert frames.shape == (1, 9, config.size)
