"""The challenge's baseline on the CPU: a codec's tokens are guessed in rounds, a window at a time. It is not causal."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from .card import read_card
from .framing import HOP
from .session import open_session

GRAPHS = ("encoder", "tokens", "codec")
FRAME, MAGNITUDE_POWER = 2048, 0.3
OVERLAP = 1024
FIRST_TEMPERATURE, SAMPLED_SHARE = 0.95, 0.1


def spectral_features(samples: np.ndarray) -> np.ndarray:
    """(time,) -> (frames, 2050): compressed magnitudes and phases, under a rectangular window."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, FRAME // 2, "reflect"), FRAME)[::HOP][:-1]
    spectra = np.fft.rfft(frames)
    return np.concatenate([np.abs(spectra) ** MAGNITUDE_POWER, np.angle(spectra)], axis=1, dtype=np.float32)


def guess_tokens(
    logits_of: Callable[[np.ndarray], np.ndarray], shape: tuple[int, int], mask: int, rounds: int
) -> np.ndarray:
    """MaskGIT's decoding (Chang et al., 2022). The draws are seeded, so the same input gives the same speech."""
    rng, tokens = np.random.default_rng(0), np.full(shape, mask)
    for done in range(1, rounds + 1):
        hidden = tokens == mask
        logits = logits_of(tokens)[hidden]
        best = np.argpartition(-logits, kept := max(int(SAMPLED_SHARE * mask), 1), axis=1)[:, :kept]
        noise = FIRST_TEMPERATURE * (rounds - done) / max(rounds - 1, 1) * rng.gumbel(size=best.shape)
        rows = np.arange(len(best))
        tokens[hidden] = drawn = best[rows, (np.take_along_axis(logits, best, axis=1) + noise).argmax(axis=1)]
        odds, confidence = np.exp(logits - logits.max(axis=1, keepdims=True)), np.full(shape, np.inf)
        confidence[hidden] = odds[rows, drawn] / odds.sum(axis=1)
        again = min(int(np.cos(np.pi / 2 * done / rounds) * tokens.size), len(rows) - 1)
        if not again:
            break
        tokens.flat[np.argsort(confidence, axis=None)[:again]] = mask
    return tokens


class TokenRestorer:
    def __init__(self, folder: Path, threads: int) -> None:
        self.settings = read_card(folder)["generator"]
        self.window = self.settings["frames"] * HOP
        self.encoder, self.tokens, self.codec = (open_session(folder / f"{name}.onnx", threads) for name in GRAPHS)

    def stream(self, channels: int) -> Callable[[np.ndarray, bool], np.ndarray]:
        """The last window ends where the input does, and a short input is repeated to fill one."""
        past = waiting = tail = np.zeros((channels, 0), np.float32)
        fade = np.sin(np.linspace(0, np.pi / 2, OVERLAP, dtype=np.float32)) ** 2

        def restore(samples: np.ndarray, last: bool) -> np.ndarray:
            nonlocal past, waiting, tail
            waiting, parts = np.concatenate([waiting, samples], axis=1), [samples[:, :0]]
            while waiting.shape[1] > self.window or (last and waiting.shape[1]):
                final, new = waiting.shape[1] <= self.window, waiting[:, : self.window]
                heard = np.concatenate([past, new], axis=1)[:, -self.window :]
                made = np.stack([self._window(np.resize(each, self.window))[: len(each)] for each in heard])
                made = made[:, -new.shape[1] :]
                if tail.shape[1]:
                    made[:, :OVERLAP] = made[:, :OVERLAP] * fade + tail * (1 - fade)
                done = new.shape[1] - OVERLAP * (not final)
                past, waiting, tail = new[:, :done], waiting[:, done:], made[:, done:]
                parts.append(made[:, :done])
            return np.concatenate(parts, axis=1)

        return restore

    def _window(self, samples: np.ndarray) -> np.ndarray:
        """The generator hears every window at one level, which is then put back."""
        if not (peak := np.abs(samples).max()):
            return samples
        settings = self.settings
        encoded = self.encoder.run(None, {"features": spectral_features(samples / peak)[None]})[0]
        tokens = guess_tokens(
            lambda known: self.tokens.run(None, {"tokens": known[None], "encoded": encoded})[0][0],
            (settings["codebooks"], settings["frames"]),
            settings["codes"],
            settings["rounds"],
        )
        return np.asarray(self.codec.run(None, {"tokens": tokens[None]})[0][0] * peak)
