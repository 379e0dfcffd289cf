"""A WeNet model folder: `train.yaml`, `units.txt` and a checkpoint, read into our own network."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from leitai.config import Settings, read_yaml, validated
from leitai.errors import UserError, some_of
from leitai.files import read_lines
from leitai.models.u2pp import U2pp, U2ppConfig
from leitai.recognition.units import Units, read_symbols
from leitai.runtime.card import WENET_CONFIG
from leitai.runtime.frontend import Frontend

# Each of these settings has one value that can be read, which is also what its absence means.
SUPPORTED = {
    "encoder": "conformer",
    "model": "asr_model",
    "encoder_conf.input_layer": "conv2d",
    "encoder_conf.pos_enc_layer_type": "rel_pos",
    "encoder_conf.selfattention_layer_type": "rel_selfattn",
    "encoder_conf.activation_type": "swish",
    "encoder_conf.macaron_style": True,
    "encoder_conf.use_cnn_module": True,
    "encoder_conf.normalize_before": True,
    "encoder_conf.concat_after": False,
    "encoder_conf.static_chunk_size": 0,
    "encoder_conf.layer_norm_type": "layer_norm",
    "decoder_conf.input_layer": "embed",
    "decoder_conf.activation_type": "relu",
    "decoder_conf.normalize_before": True,
    "decoder_conf.concat_after": False,
    "decoder_conf.tie_word_embedding": False,
    "dataset_conf.feats_type": "fbank",
    "dataset_conf.fbank_conf.window_type": "povey",
    "ctc_conf.ctc_blank_id": 0,
}
# From our names to theirs, applied in this order. `{}` stands for q, k or v.
RENAMED = (
    (r"subsampling\.mean", "global_cmvn.mean"),
    (r"subsampling\.inverse_deviation", "global_cmvn.istd"),
    (r"subsampling\.first", "embed.conv.0"),
    (r"subsampling\.second", "embed.conv.2"),
    (r"subsampling\.output", "embed.out.0"),
    (r"^ctc", "ctc.ctc_lo"),
    (r"^(encoder|decoders\.\w+)\.norm", r"\1.after_norm"),
    (r"(left|right)\.embedding", r"\1.embed.0"),
    (r"(left|right)\.output", r"\1.output_layer"),
    (r"^(decoders.*)\.attention\.norm", r"\1.norm1"),
    (r"listening\.norm", "norm2"),
    (r"^(decoders.*)\.after\.norm", r"\1.norm3"),
    (r"(\d)\.norm\.", r"\1.norm_final."),
    (r"before\.norm", "norm_ff_macaron"),
    (r"attention\.norm", "norm_mha"),
    (r"convolution\.norm", "norm_conv"),
    (r"after\.norm", "norm_ff"),
    (r"(before|after)\.expand", r"\1.w_1"),
    (r"(before|after)\.output", r"\1.w_2"),
    (r"\.before\.", ".feed_forward_macaron."),
    (r"\.after\.", ".feed_forward."),
    (r"convolution\.expand", "conv_module.pointwise_conv1"),
    (r"convolution\.depthwise", "conv_module.depthwise_conv"),
    (r"convolution\.inner_norm", "conv_module.norm"),
    (r"convolution\.output", "conv_module.pointwise_conv2"),
    (r"\.query", ".linear_q"),
    (r"\.project", ".linear_{}"),
    (r"\.position", ".linear_pos"),
    (r"\.output\.", ".linear_out."),
    (r"\.([uv])$", r".pos_bias_\1"),
    (r"\.attention\.", ".self_attn."),
    (r"\.listening\.", ".src_attn."),
    (r"^encoder\.blocks", "encoder.encoders"),
    (r"\.blocks", ".decoders"),
    (r"^decoders\.(left|right)", r"decoder.\1_decoder"),
)
UNUSED = re.compile(r"\.pe$|concat_linear")


class Description(NamedTuple):
    config: U2ppConfig
    frontend: Frontend
    units: Units
    streams: bool


def describe(folder: Path) -> Description:
    source = folder / WENET_CONFIG
    settings = read_yaml(source)

    def get(key: str, default: Any) -> Any:
        found: Any = settings
        for part in key.split("."):
            found = found.get(part) if isinstance(found, dict) else None
        return default if found is None else found

    for key, value in SUPPORTED.items():
        if get(key, value) != value:
            raise UserError(f"{source}: {key} is {get(key, value)}, and only models with {value} can be read")
    two_way = get("decoder", "bitransformer") == "bitransformer"
    model: Settings = {
        "encoder": {
            "size": get("encoder_conf.output_size", 256),
            "heads": get("encoder_conf.attention_heads", 4),
            "feed_forward": get("encoder_conf.linear_units", 2048),
            "blocks": get("encoder_conf.num_blocks", 6),
            "kernel": get("encoder_conf.cnn_module_kernel", 15),
            "causal": get("encoder_conf.causal", False),
            "convolution_norm": get("encoder_conf.cnn_module_norm", "batch_norm").removesuffix("_norm"),
            "dropout": get("encoder_conf.dropout_rate", 0.1),
            "attention_dropout": get("encoder_conf.attention_dropout_rate", 0.0),
        },
        "decoder": {
            "heads": get("decoder_conf.attention_heads", 4),
            "feed_forward": get("decoder_conf.linear_units", 2048),
            "left_blocks": get("decoder_conf.num_blocks", 6),
            "right_blocks": get("decoder_conf.r_num_blocks", 0) if two_way else 0,
            "dropout": get("decoder_conf.dropout_rate", 0.1),
        },
    }
    frontend = Frontend(
        sample_rate=get("dataset_conf.resample_conf.resample_rate", 16000),
        num_bins=get("dataset_conf.fbank_conf.num_mel_bins", 80),
        frame_length_ms=get("dataset_conf.fbank_conf.frame_length", 25),
        frame_shift_ms=get("dataset_conf.fbank_conf.frame_shift", 10),
    )
    symbols = read_symbols(_first_file(folder, ("units.txt", "lang_char.txt", "words.txt")))
    pieces = folder / Path(get("tokenizer_conf.bpe_path", "")).name
    edge = get("tokenizer_conf.special_tokens.<sos>", None)
    units = Units(symbols, pieces.read_bytes() if pieces.is_file() else b"", edge)
    config = validated(U2ppConfig, model, source)
    return Description(config, frontend, units, config.encoder.causal and get("encoder_conf.use_dynamic_chunk", False))


def load(folder: Path) -> tuple[U2pp, Description]:
    """Every weight must be there and fit. Position tables and layers that WeNet never uses are passed over."""
    about, path = describe(folder), _checkpoint(folder)
    model = U2pp(about.config, about.frontend.num_bins, len(about.units))
    theirs = _statistics(folder, about.frontend.num_bins) | _read_checkpoint(path)
    theirs = {re.sub(r"^decoder\.(?!left_|right_)", "decoder.left_decoder.", name): t for name, t in theirs.items()}
    weights = {}
    for name, own in model.state_dict().items():
        sources = their_names(name)
        if absent := [source for source in sources if source not in theirs]:
            raise UserError(
                f"{path} lacks {absent[0]}, which {WENET_CONFIG} calls for. Use the pair that belong together."
            )
        tensors = [theirs.pop(source) for source in sources]
        weights[name] = torch.cat(tensors) if len(tensors) > 1 else tensors[0]
        if weights[name].squeeze().shape != own.squeeze().shape:
            raise UserError(
                f"{path}: {sources[0]} has the shape {tuple(tensors[0].shape)}, which does not fit {WENET_CONFIG} and "
                f"its {len(about.units)} units. Use the files that belong together."
            )
        weights[name] = weights[name].reshape(own.shape)
    if spare := [name for name in theirs if not UNUSED.search(name) and not _is_idle(name, about.config)]:
        raise UserError(f"{path} has weights that {WENET_CONFIG} does not describe: {some_of(spare, 3)}")
    model.load_state_dict(weights)
    return model.eval(), about


def their_names(name: str) -> list[str]:
    """Several, where we join their projections into one."""
    joined = "qkv" if name.startswith("encoder") else "kv"
    for ours, theirs in RENAMED:
        name = re.sub(ours, theirs, name)
    return [name.format(letter) for letter in joined] if "{}" in name else [name]


def _is_idle(name: str, config: U2ppConfig) -> bool:
    return name.startswith("decoder.right_decoder") and not config.decoder.right_blocks


def _first_file(folder: Path, names: tuple[str, ...]) -> Path:
    return next((folder / name for name in names if (folder / name).is_file()), folder / names[0])


def _checkpoint(folder: Path) -> Path:
    for pattern in ("final.pt", "avg*.pt", "[!.]*.pt"):
        if found := sorted(folder.glob(pattern)):
            if len(found) > 1:
                raise UserError(f"{folder} holds {some_of(p.name for p in found)}. Link the one to use as final.pt.")
            return found[0]
    hint = " final.zip is a program for WeNet's runtime; get the model's checkpoint." * (folder / "final.zip").exists()
    raise UserError(f"{folder} holds no checkpoint such as final.pt.{hint}")


def _read_checkpoint(path: Path) -> dict[str, Tensor]:
    try:
        weights = torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # the unpickler's errors share no other base class
        weights = None
    if not isinstance(weights, dict) or not all(isinstance(tensor, Tensor) for tensor in weights.values()):
        raise UserError(f"{path} is damaged, or is not a plain checkpoint of weights. Copy it again.")
    return weights


def _statistics(folder: Path, bins: int) -> dict[str, Tensor]:
    """What stands in if the checkpoint has none: the folder's JSON or Kaldi matrix, or no normalisation."""
    path, mean, variance = folder / "global_cmvn", torch.zeros(bins), torch.ones(bins)
    if path.is_file():
        text = "\n".join(read_lines(path))
        try:
            if "{" in text:
                stats = json.loads(text)
                numbers = [*stats["mean_stat"], stats["frame_num"], *stats["var_stat"], 0]
            else:
                numbers = list(map(float, text.replace("[", " ").replace("]", " ").split()))
            sums = torch.tensor(numbers, dtype=torch.float64).view(2, bins + 1)
        except (ValueError, KeyError, RuntimeError):
            raise UserError(f"{path} does not hold the statistics of {bins} bins. Copy it again.") from None
        mean = sums[0, :-1] / sums[0, -1]
        variance = (sums[1, :-1] / sums[0, -1] - mean**2).clamp(min=1e-20)
    return {"encoder.global_cmvn.mean": mean.float(), "encoder.global_cmvn.istd": variance.rsqrt().float()}
