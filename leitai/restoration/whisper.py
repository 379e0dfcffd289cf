"""Whisper through `transformers`, decoding as the challenge's scorer does."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from leitai.errors import UserError
from leitai.extras import transformers
from leitai.metrics.word_accuracy import Heard
from leitai.runtime.frontend import resample

RATE, WINDOW_SECONDS = 16000, 30
SIZES = {size: f"openai/whisper-{size}" for size in ("tiny", "base", "small", "medium")} | {
    "large": "openai/whisper-large-v3"
}
# Without it, Whisper writes simplified or traditional characters as it pleases.
MANDARIN_PROMPT = "以下是普通话的句子"
# Whisper's own defaults, which the official tool leaves on for Chinese.
FALLBACK = {"temperature": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0), "compression_ratio_threshold": 1.35, "logprob_threshold": -1}
MOST_TOKENS = 224


def load_whisper(name: str, option: str) -> tuple[Any, Any]:
    """The processor and the model of a size or a folder, which messages call `option`."""
    if name not in SIZES and not Path(name).is_dir():
        raise UserError(f"{option} {name}: expected {', '.join(SIZES)}, a model's folder, or none")
    library, source = transformers(f"Whisper, which {option} none leaves out,"), SIZES.get(name, name)
    try:
        processor = library.WhisperProcessor.from_pretrained(source)
        return processor, library.WhisperForConditionalGeneration.from_pretrained(source, dtype=torch.float32)
    except OSError:
        raise UserError(
            f"Whisper cannot be loaded from {source}. Check the network, or give {option} another size, "
            "a folder that holds the model, or none."
        ) from None


class Whisper:
    def __init__(self, name: str) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.processor, model = load_whisper(name, "--whisper")
        self.model = model.to(self.device)

    @torch.inference_mode()
    def __call__(self, samples: np.ndarray, rate: int) -> Heard:
        samples, size = resample(samples, rate, RATE), WINDOW_SECONDS * RATE
        torch.manual_seed(0)
        language, texts = "", []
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
