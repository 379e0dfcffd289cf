"""One mixture's scores. An output that is missing or cannot be read counts as silence, the lowest score there is."""

from pathlib import Path
from typing import Any

import numpy as np

from leitai.audio import AudioError, AudioSource, read_audio
from leitai.errors import UserError
from leitai.metrics.separation import SILENT_DB, best_order, bss_sdr, si_sdr_table
from leitai.runtime.frontend import fitted, resample
from leitai.runtime.spectra import SOURCES, samples_of, spectra_of
from leitai.separation.folders import mixture_file, source_files

MEASURES = ("si_sdr", "si_sdr_input", "sdr", "sdr_input", "ideal_mask")
IDEAL_WINDOW = 1024
MOST_SOURCES = 8  # every assignment is tried
# Codecs pad. More than this is another cut of the audio.
LENGTH_TOLERANCE_SECONDS = 0.1
Row = dict[str, Any]


def failed(problem: str, sources: int = SOURCES) -> Row:
    """Each measure has a value for each reference. The inputs' count as 0 dB, which keeps the improvement low."""
    scores = {key: [0.0 if key.endswith("_input") else SILENT_DB] * sources for key in MEASURES}
    return {**scores, "problems": [problem], "warnings": []}


def judge(wanted: Path, found: Path) -> Row:
    """`wanted` and `found` are the folders of one mixture's references and estimates."""
    files, outputs = source_files(wanted), source_files(found)
    if max(len(files), len(outputs)) > MOST_SOURCES:
        raise UserError(f"{wanted} or {found} holds more than {MOST_SOURCES} sources, too many to assign")
    try:
        first, rate = read_audio(AudioSource(str(files[0])))
        read = [first[0], *(_first_channel(file, rate) for file in files[1:])]
        given = _first_channel(file, rate) if (file := mixture_file(wanted)) else None
    except AudioError as error:
        return failed(str(error), len(files))
    length = max(map(len, read)) if given is None else len(given)
    references = np.stack([fitted(samples, length) for samples in read])

    estimates, problems = np.zeros((max(len(files), len(outputs)), length), np.float32), []
    lengths = dict(zip(files, map(len, read), strict=True))
    if len(outputs) < len(files):
        problems.append(f"{found} has {len(outputs)} of {len(files)} sources")
    for place, output in enumerate(outputs):
        try:
            samples = _first_channel(output, rate)
        except AudioError as error:
            problems.append(str(error))
            continue
        estimates[place], lengths[output] = fitted(samples, length), len(samples)
    warnings = [
        f"{file} has {own / rate:.2f} s, and is cut or padded to {length / rate:.2f} s"
        for file, own in lengths.items()
        if abs(own - length) > LENGTH_TOLERANCE_SECONDS * rate
    ]
    warnings += [f"{file} is silent" for file, own in zip(files, references, strict=True) if not own.any()]
    mixture = references.sum(axis=0) if given is None else given
    return {**scores_of(references, estimates, mixture), "problems": problems, "warnings": warnings}


def scores_of(references: np.ndarray, estimates: np.ndarray, mixture: np.ndarray) -> Row:
    table = si_sdr_table(references, estimates)
    order, (sdr, sdr_input) = best_order(table), bss_sdr(references, estimates, mixture)
    scores = {
        "si_sdr": table[np.arange(len(order)), order],
        "si_sdr_input": si_sdr_table(references, mixture[None])[:, 0],
        "sdr": sdr,
        "sdr_input": sdr_input,
        "ideal_mask": si_sdr_table(references, ideally_masked(references, mixture)).diagonal(),
    }
    return {**{key: each.tolist() for key, each in scores.items()}, "estimates": [place + 1 for place in order]}


def ideally_masked(references: np.ndarray, mixture: np.ndarray) -> np.ndarray:
    """Each source gets its true share of the power in each bin: about the best that a mask can do."""
    powers = np.square(np.abs(spectra_of(references, IDEAL_WINDOW)))
    return samples_of(powers / (powers.sum(axis=0) + 1e-30) * spectra_of(mixture, IDEAL_WINDOW), len(mixture))


def _first_channel(file: Path, wanted_rate: int) -> np.ndarray:
    audio, rate = read_audio(AudioSource(str(file)))
    return resample(np.ascontiguousarray(audio[0]), rate, wanted_rate)
