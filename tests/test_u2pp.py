"""The network, its losses, and WeNet folders of other kinds."""

import importlib.util
import json

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from leitai.augment.config import AugmentConfig
from leitai.augment.spectrogram import SpectrogramAugmenter
from leitai.errors import UserError
from leitai.models.attention import Dropout
from leitai.models.subsampling import subsampled
from leitai.models.u2pp import U2pp, U2ppConfig
from leitai.recognition import wenet
from leitai.recognition.graphs import torch_network
from leitai.recognition.network import onnx_network
from leitai.recognition.recognizer import Recognizer
from leitai.recognition.settings import Search
from leitai.recognition.streaming import StreamingEncoder, concatenated
from leitai.runtime.frontend import Frontend
from leitai.tasks.recognition.export import write_recognizer
from leitai.tasks.recognition.losses import ctc_loss
from leitai.tasks.recognition.pinyin import sound_parts
from leitai.tasks.recognition.sources import weights_for
from tests.helpers import beeps, tiny_u2pp, wenet_folder

CENTRED = {"causal": False, "kernel": 5, "convolution_norm": "batch"}


def test_the_baselines_size():
    with torch.device("meta"):
        assert sum(p.numel() for p in U2pp(U2ppConfig(), 80, 4233).parameters()) == 48_347_803


@pytest.mark.parametrize("encoder", [{}, {"prefer_near": True}, CENTRED])
@pytest.mark.parametrize("chunk", [0, 3])
def test_padding_changes_nothing(encoder, chunk):
    model, features, lengths = tiny_u2pp(**encoder), torch.randn(3, 90, 80), torch.tensor([90, 41, 7])
    batched, _ = model.encoder(features, lengths, chunk)
    for item, length in enumerate(lengths):
        alone, _ = model.encoder(features[item, None, :length], None, chunk)
        torch.testing.assert_close(batched[item, : subsampled(length)], alone[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("chunks", [(1, None), (16, None), (4, 2), (4, 0)])
def test_streaming_equals_the_chunk_mask_however_the_audio_arrives(chunks):
    model, frontend, samples = tiny_u2pp(prefer_near=True), Frontend(), beeps(700, 2.1)
    masked, _ = model.encoder(torch.from_numpy(frontend.fbank(samples))[None], None, *chunks)
    encoder = StreamingEncoder(torch_network(model), frontend, *chunks)
    parts = [each for block in np.array_split(samples, 131) for each in encoder.accept(block)]
    parts += encoder.accept(samples[:0], last=True)
    np.testing.assert_allclose(concatenated(parts).frames, masked[0], atol=1e-4)


def test_there_is_no_limit_to_the_positions():
    model = tiny_u2pp()
    frames, _ = model.encoder.stream(torch.randn(1, 67, 80), torch.tensor(7125), model.encoder.empty_cache())
    assert frames.isfinite().all()


@pytest.mark.parametrize(
    "backend",
    [
        "torch",
        pytest.param("k2", marks=pytest.mark.skipif(not importlib.util.find_spec("k2"), reason="k2 is not installed")),
    ],
)
def test_the_ctc_loss_and_its_gradient_are_torchs_and_an_overlong_text_adds_nothing(backend):
    torch.manual_seed(0)
    logits, lengths = (3 * torch.randn(4, 40, 50)).requires_grad_(), torch.tensor([25, 40, 4, 30])
    targets, counts = torch.tensor([[7, 7, 9, 0], [3, 4, 5, 6], [8, 8, 8, 0], [5, 0, 0, 0]]), torch.tensor([3, 4, 3, 1])
    ours = ctc_loss(logits, lengths, targets, counts, backend)
    theirs = F.ctc_loss(
        logits.log_softmax(2).transpose(0, 1), targets, lengths, counts, reduction="sum", zero_infinity=True
    )
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits)[0] for loss in (ours, theirs)), atol=5e-4, rtol=0)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.1)(torch.ones(999, 1001))
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.003)
    assert dropped.mean() == pytest.approx(1, abs=0.003)


def test_substitution_takes_frames_only_from_the_past():
    augmenter = SpectrogramAugmenter(AugmentConfig(substitutions={"count": 3, "width": 30}), Frontend())
    times = np.arange(200, dtype=np.float32)[:, None].repeat(80, axis=1)
    shifts = np.stack([augmenter(times, np.random.default_rng(seed)) - times for seed in range(20)])
    assert shifts.max() == 0
    assert 0 < (shifts[..., 0] < 0).sum(axis=1).max() <= 90


def test_shared_sounds_fold_into_a_plain_network():
    parts = sound_parts(["<blank>", "公", "工", "共", "▁A"])
    assert parts[1].equal(parts[2])
    assert (parts[1] == parts[3]).tolist() == [True, True, False, True, False]
    assert not parts[[0, 4]].any()
    model = U2pp(tiny_u2pp().config.model_copy(update={"share_sounds": True}), 80, 5, parts, [9])
    torch.nn.init.normal_(model.ctc.shared)
    frames = torch.randn(3, 16)
    torch.testing.assert_close(model.plain().ctc(frames), model.ctc(frames))
    assert not any("shared" in name or "pinyin" in name for name in model.plain().state_dict())


@pytest.mark.parametrize("encoder", [{}, CENTRED])
def test_a_wenet_folder_loads_and_exports(tmp_path, encoder):
    """The second is of the old kind: one decoder, batch normalisation, and <sos/eos> last."""
    model = tiny_u2pp(right_blocks=0 if encoder else 1, **encoder)
    loaded, about = wenet.load(wenet_folder(tmp_path / "w", model))
    torch.testing.assert_close(loaded.state_dict(), model.state_dict())
    assert (about.units.edge, about.streams) == (len(about.units) - 1, not encoder)
    features = Frontend().fbank(beeps(500))
    write_recognizer(loaded, about, [features], tmp_path / "m", {"task": "recognition"})
    exact, quantized = (onnx_network(tmp_path / "m", name, 1).encode(features).log_probs for name in ("fp32", "int8"))
    assert 0 < np.abs(exact - quantized).mean() < 0.05
    texts = [Recognizer(tmp_path / name).transcribe([beeps(500)], [Search("attention_rescoring")]) for name in "wm"]
    assert [word[:3] for word in texts[0][0]] == [word[:3] for word in texts[1][0]] != []


def test_an_8_khz_wenet_model_hears_8_khz(tmp_path):
    folder = wenet_folder(tmp_path, tiny_u2pp(), dataset_conf={"resample_conf": {"resample_rate": 8000}})
    assert Recognizer(folder).frontend.sample_rate == 8000


@pytest.mark.parametrize("form", ["json", "kaldi"])
def test_statistics_that_the_checkpoint_lacks_come_from_the_folder(tmp_path, form):
    folder = wenet_folder(tmp_path, tiny_u2pp())
    torch.save({k: v for k, v in torch.load(folder / "final.pt").items() if "cmvn" not in k}, folder / "final.pt")
    as_json = json.dumps({"mean_stat": [30] * 80, "var_stat": [130] * 80, "frame_num": 10})
    (folder / "global_cmvn").write_text(as_json if form == "json" else f"[\n{'30 ' * 80}10\n{'130 ' * 80}0 ]\n")
    first = wenet.load(folder)[0].encoder.subsampling
    assert (first.mean[0], first.inverse_deviation[0]) == (3, 0.5)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: (f / "final.pt").rename(f / "final.zip"), "program for WeNet's runtime"),
        (lambda f: (f / "final.pt").write_bytes(b"junk"), "is damaged"),
        (lambda f: (f / "units.txt").write_text("<blank> 0\n<unk> 1\n"), "does not fit"),
        (lambda f: torch.save({"x": torch.zeros(1)}, f / "final.pt"), "lacks encoder.embed"),
        (lambda f: (f / "train.yaml").write_text("encoder: e_branchformer\n"), "encoder is e_branchformer"),
    ],
)
def test_wenet_folders_that_cannot_be_used(tmp_path, spoil, message):
    spoil(wenet_folder(tmp_path, tiny_u2pp()))
    with pytest.raises(UserError, match=message):
        Recognizer(tmp_path)


def test_new_units_do_not_disturb_what_a_model_says(tmp_path):
    source, features = tiny_u2pp(), torch.randn(1, 80, 80)
    grown = U2pp(source.config, 80, len(source.ctc.weight) + 3).eval()
    grown.load_state_dict(weights_for(grown, wenet_folder(tmp_path, source)))
    before, after = (model.ctc(model.encoder(features)[0]) for model in (source, grown))
    torch.testing.assert_close(after[..., :-3], before)
