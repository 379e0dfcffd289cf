"""Whisper through `transformers`: loading it, and decoding as the restoration challenge's scorer does."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import torch

from leitai.errors import UserError, some_of
from leitai.extras import transformers
from leitai.metrics.word_accuracy import Heard
from leitai.runtime.frontend import resample

RATE, WINDOW_SECONDS = 16000, 30
SIZES = {size: f"openai/whisper-{size}" for size in ("tiny", "base", "small", "medium")} | {
    "large": "openai/whisper-large-v3"
}
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# Without it, Whisper writes simplified or traditional characters as it pleases.
MANDARIN_PROMPT = "以下是普通话的句子"
# Whisper's own defaults, which the official tool leaves on for Chinese.
FALLBACK = {"temperature": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0), "compression_ratio_threshold": 1.35, "logprob_threshold": -1}
MOST_TOKENS = 224


def load_pretrained(kind: Any, name: str, option: str) -> Any:
    """A class of `transformers`, from a size, a name on the hub or a folder, which messages call `option`."""
    source = SIZES.get(name, name)
    if not (Path(source).is_dir() or HUB_NAME.fullmatch(source)):
        raise UserError(f"{option} {name}: expected {', '.join(SIZES)}, a name such as {SIZES['base']}, or a folder")
    try:
        if not issubclass(kind, torch.nn.Module):
            return kind.from_pretrained(source)
        model, report = kind.from_pretrained(source, dtype=torch.float32, output_loading_info=True)
    except Exception as error:  # those of the hub, of JSON and of safetensors share no other base class
        cause = "The folder is incomplete or damaged" if Path(source).is_dir() else "It cannot be downloaded"
        raise UserError(
            f"Whisper cannot be loaded from {source}. {cause} ({type(error).__name__}). "
            f"Give {option} a folder that holds the model's files, or another size."
        ) from None
    if report["missing_keys"]:
        raise UserError(f"{option} {name} lacks {some_of(sorted(report['missing_keys']), 2)}, so it is no Whisper")
    return model


def load_whisper(name: str, option: str) -> tuple[Any, Any]:
    """The processor and the model."""
    library = transformers(f"Whisper, which {option} names,")
    model = load_pretrained(library.WhisperForConditionalGeneration, name, option)
    return load_pretrained(library.WhisperProcessor, name, option), model


class Whisper:
    def __init__(self, name: str, language: str = "", device: str = "") -> None:
        """Without a `language`, each recording's is detected. Without a `device`, a GPU is used if there is one."""
        self.language, self.device = language, torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.processor, model = load_whisper(name, "--whisper")
        self.model = model.to(self.device)

    @torch.inference_mode()
    def __call__(self, samples: np.ndarray, rate: int) -> Heard:
        samples, size = resample(samples, rate, RATE), WINDOW_SECONDS * RATE
        torch.manual_seed(0)
        language, texts = self.language, []
        for piece in np.split(samples, range(size, len(samples), size)):
            features = self.processor(piece, sampling_rate=RATE, return_tensors="pt").input_features.to(self.device)
            encoded = self.model.get_encoder()(features)
            if not language:
                token = self.model.detect_language(encoder_outputs=encoded)
                language = self.processor.tokenizer.convert_ids_to_tokens(token.tolist())[0].strip("<|>")
            settings = {"language": language, "task": "transcribe", "max_new_tokens": MOST_TOKENS}
            if language == "zh":
                prompt = self.processor.get_prompt_ids(MANDARIN_PROMPT, return_tensors="pt").to(self.device)
                settings |= {"prompt_ids": prompt, **FALLBACK}
            tokens = self.model.generate(features, encoder_outputs=encoded, **settings)
            texts.append(self.processor.decode(tokens[0], skip_special_tokens=True))
        return Heard(language, "".join(texts))
