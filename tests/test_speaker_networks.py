"""Every diarization system's networks: a training step, the exports, and other makers' models."""

import numpy as np
import pytest
import sherpa_onnx
import torch

from leitai.config import merged, read_yaml
from leitai.data.features import store_features
from leitai.data.manifests import read_cuts
from leitai.diarization import embedders
from leitai.diarization.stages.config import SystemConfig, checked
from leitai.diarization.stages.importing import import_embedding
from leitai.diarization.windows import sliding_windows
from leitai.errors import UserError
from leitai.models.classifier import UtteranceClassifier, with_additive_margin
from leitai.models.speaker import SpeakerNetwork
from leitai.runtime.frontend import normalized
from leitai.tasks.speaker.finalize import finalize
from leitai.training.experiment import build_task, parse_config
from tests.helpers import DIARIZATION_CONF, beep_corpus, beeps, foreign_speaker_model, prepared_dialogues

SYSTEMS = sorted(path.stem for path in DIARIZATION_CONF.glob("*.yaml") if path.stem != "defaults")


def system(name, **changes):
    return checked(SystemConfig, merged(read_yaml(DIARIZATION_CONF / f"{name}.yaml"), changes), name)


@pytest.fixture(scope="module")
def voices(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    beep_corpus(folder / "corpus", speakers=3, clips=1)
    return prepared_dialogues(folder / "corpus", folder / "manifests") / "utterances"


def exported(name, voices, folder):
    """The system's speaker network after the gradient of one batch, which also moves its batch statistics."""
    config = parse_config(system(name, augment={"crop_seconds": 0.5}).speaker_network(), name)
    store_features(read_cuts(voices), config.frontend, True, folder / "features", job=1)
    task = build_task(config, voices, folder / "features")
    batch = task.make_batch("train", [0, 1, 2], [np.random.default_rng(seed) for seed in range(3)])
    with torch.autocast("cpu", torch.bfloat16):
        loss = task.loss(batch, "speaker", 0.5)
    loss.backward()
    assert loss > 0 and all(parameter.grad.isfinite().all() for parameter in task.model.parameters())
    finalize(task, folder / "model", {"task": "speaker"})
    return task.model, embedders.open_embedder(folder / "model")


@pytest.mark.parametrize("name", SYSTEMS)
def test_each_system_takes_a_step_and_its_export_equals_torch(name, voices, tmp_path):
    model, embedder = exported(name, voices, tmp_path)
    features, regions = embedder.frontend.fbank(beeps(700, 2.5)), np.array([[3, 14], [20, 171]])
    for (first, last), found in zip(regions, embedder.embed(features, regions, regions), strict=True):
        inputs = torch.from_numpy(normalized(features[first:last], embedder.card["normalize"]))[None]
        expected = model(inputs)[0].detach().numpy()
        np.testing.assert_allclose(found, expected, atol=2e-3 * np.abs(expected).max())


@torch.no_grad()
def test_padding_changes_nothing_for_members_with_their_own_normalisation():
    config = system("small")
    assert {member.normalize for member in config.members} == {"level", "root"}
    network, features = SpeakerNetwork(config.members, 80, 5).eval(), 3 * torch.randn(2, 61, 80)
    together = network(features, torch.tensor([61, 34]))
    torch.testing.assert_close(together[1], network(features[1:, :34])[0], atol=1e-4, rtol=1e-4)


def test_the_baseline_is_resnet101_with_16384_pooled_values():
    config = system("baseline")
    model = UtteranceClassifier(config.model, config.frontend.num_bins, 10)
    layers = [name for name, layer in model.named_modules() if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear)]
    assert len([name for name in layers if "shortcut" not in name]) == 101
    assert model.embedding[2].weight.shape == (256, 16_384)
    lowered = with_additive_margin(torch.zeros(1, 3), torch.tensor([1]), margin=0.25, scale=32)
    assert lowered.tolist() == [[0, -8, 0]]


def test_a_long_region_in_pieces_equals_the_region_whole(voices, tmp_path, monkeypatch):
    _, embedder = exported("cnn_tdnn", voices, tmp_path)
    features = np.random.default_rng(0).uniform(5, 15, (6000, 80)) + np.linspace(0, 5, 6000)[:, None]
    regions = np.array([[7, 6000]])
    windows = sliding_windows(regions, 144, 24)
    pieces = embedder.embed(features, regions, windows)
    monkeypatch.setattr(embedders, "PIECE_FRAMES", 10**6)
    np.testing.assert_allclose(pieces, embedder.embed(features, regions, windows), atol=2e-3 * np.abs(pieces).max())


def test_sherpa_onnx_gives_our_embeddings(demos):
    folder = demos["ramc_diarization"].exp / "model" / "embedding"
    ours = embedders.open_embedder(folder)
    theirs = sherpa_onnx.SpeakerEmbeddingExtractor(
        sherpa_onnx.SpeakerEmbeddingExtractorConfig(str(folder / "model.onnx"))
    )
    found = []
    for samples in (beeps(300, 3), beeps(2000, 3)):
        stream, features = theirs.create_stream(), ours.frontend.fbank(samples)
        stream.accept_waveform(16000, samples)
        stream.input_finished()
        whole = np.array([[0, len(features)]])
        found += [theirs.compute(stream), ours.embed(features, whole, whole)[0]]
    similarities = np.corrcoef(found)
    assert min(similarities[0, 1], similarities[2, 3]) > 0.95 and similarities[0, 3] < 0.9


@pytest.mark.parametrize(
    ("names", "batch", "window"), [(("feats", "embs"), True, "hamming"), (("feature", "embedding"), False, "povey")]
)
def test_a_foreign_model_hears_each_window_less_its_mean(names, batch, window, tmp_path):
    network = foreign_speaker_model(tmp_path / "theirs.onnx", names, batch)
    import_embedding(tmp_path / "theirs.onnx", tmp_path / "model")
    embedder = embedders.open_embedder(tmp_path / "model")
    assert embedder.frontend.window == window and embedder.card["outside_data"] == ["the pretrained model theirs.onnx"]
    features, windows = embedder.frontend.fbank(beeps(700, 2)), np.array([[0, 144], [24, 168], [100, 150], [5, 9]])
    found = embedder.embed(features, np.array([[0, len(features)]]), windows)
    for (first, last), embedding in zip(windows, found, strict=True):
        expected = network(torch.from_numpy(normalized(features[first:last], "mean"))[None])[0]
        np.testing.assert_allclose(embedding, expected.detach(), atol=0.02, rtol=0.01)


def test_files_that_are_no_speaker_model_are_named(demos, tmp_path):
    (tmp_path / "weights.onnx").write_text("version https://git-lfs")
    with pytest.raises(UserError, match="cannot be loaded"):
        import_embedding(tmp_path / "weights.onnx", tmp_path / "model")
    with pytest.raises(UserError, match="does not give one embedding"):
        import_embedding(demos["ramc_diarization"].exp / "model" / "detector" / "model.onnx", tmp_path / "model")
    with pytest.raises(UserError, match="takes filterbanks alone"):
        import_embedding(demos["ramc_diarization"].exp / "model" / "embedding" / "pooling.onnx", tmp_path / "model")
