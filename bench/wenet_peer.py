"""WeNet from a checkout, as the peer of the recognition benchmarks."""

import importlib
import sys
import types
import typing
import warnings
from pathlib import Path
from typing import Any

import torch

from leitai.config import Settings, write_yaml
from leitai.recognition.units import no_units

UNITS = 4233
BASELINE: Settings = {
    "encoder_conf": {
        "output_size": 256,
        "num_blocks": 12,
        "attention_dropout_rate": 0.1,
        "cnn_module_kernel": 8,
        "cnn_module_norm": "layer_norm",
        "causal": True,
        "use_dynamic_chunk": True,
    },
    "decoder_conf": {
        "num_blocks": 3,
        "r_num_blocks": 3,
        "self_attention_dropout_rate": 0.1,
        "src_attention_dropout_rate": 0.1,
    },
    "model_conf": {"ctc_weight": 0.3, "lsm_weight": 0.1, "reverse_weight": 0.3},
}


def wenet_model(checkout: Path, settings: Settings = BASELINE, units: int = UNITS) -> Any:
    """With random weights. Only the network's modules are imported, so neither torchaudio nor Whisper is needed."""
    warnings.filterwarnings("ignore", category=FutureWarning)
    stand_ins: dict[str, dict[str, Any]] = {
        "wenet": {"__path__": [str(checkout / "wenet")]},
        "whisper.tokenizer": {"LANGUAGES": {}},
    }
    for name, contents in stand_ins.items():
        vars(sys.modules.setdefault(name, types.ModuleType(name))).update(contents)
    vars(torch.nn.modules.conv).update(Union=typing.Union, Optional=typing.Optional)  # it imports them from there
    model, encoder, decoder, ctc, cmvn = (
        importlib.import_module(f"wenet.transformer.{name}")
        for name in ("asr_model", "encoder", "decoder", "ctc", "cmvn")
    )
    size, statistics = (
        settings["encoder_conf"]["output_size"],
        cmvn.GlobalCMVN(torch.full([80], 12.0), torch.full([80], 0.3)),
    )
    decoders = decoder.TransformerDecoder if settings.get("decoder") == "transformer" else decoder.BiTransformerDecoder
    return model.ASRModel(
        units,
        encoder.ConformerEncoder(80, global_cmvn=statistics, **settings["encoder_conf"]),
        decoders(units, size, **settings["decoder_conf"]),
        ctc.CTC(units, size),
        special_tokens={"<sos>": 2, "<eos>": 2},
        **settings["model_conf"],
    ).eval()


def write_wenet_folder(model: Any, folder: Path, settings: Settings = BASELINE) -> None:
    write_yaml(folder / "train.yaml", settings)
    torch.save(model.state_dict(), folder / "final.pt")
    units = no_units().extended([chr(0x4E00 + index) for index in range(model.vocab_size - 3)], 0)
    units.write(folder)
    (folder / "tokens.txt").rename(folder / "units.txt")
