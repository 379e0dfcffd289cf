"""Embeddings of single voices: augmented windows of training speech for the back end, and whole trial utterances."""

import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from lhotse.cut.data import DataCut

from leitai.augment.config import AugmentConfig
from leitai.augment.waveform import WaveformAugmenter
from leitai.data.manifests import cuts_with_audio, read_cuts, share_of_job
from leitai.diarization.embedders import Embedder, open_embedder
from leitai.diarization.settings import frames_in
from leitai.diarization.stages.config import BackendConfig
from leitai.diarization.stages.stored_embeddings import write_embeddings
from leitai.metrics.verification import trial_items


def embed_training(model: Path, config: BackendConfig, utterances: Path, folder: Path, job: int, jobs: int) -> None:
    embedder, augment = open_embedder(model), config.augment or AugmentConfig()
    augmenter, speeds = WaveformAugmenter(augment, embedder.frontend.sample_rate), augment.speeds or (1.0,)
    found = []
    for cut, audio in cuts_with_audio(share_of_job(_sampled(read_cuts(utterances, ["train"]), config), job, jobs)):
        rng, samples = (
            np.random.default_rng(zlib.crc32(cut.id.encode())),
            embedder.frontend.waveform(audio, cut.sampling_rate),
        )
        for speed in np.resize(rng.permutation(speeds), config.copies):
            embeddings = _embedded(embedder, augmenter(samples, rng, speed), frames_in(config.window_seconds))
            found += [(cut.id, f"{cut.supervisions[0].speaker} at {speed}", embedding) for embedding in embeddings]
    write_embeddings(folder, "train", job, found)


def embed_trials(model: Path, utterances: Path, folder: Path, job: int, jobs: int) -> None:
    embedder = open_embedder(model)
    for split in ("dev", "test"):
        found = []
        for cut, audio in cuts_with_audio(share_of_job(trial_items(read_cuts(utterances, [split])), job, jobs)):
            samples = embedder.frontend.waveform(audio, cut.sampling_rate)
            found.append((cut.id, cut.supervisions[0].speaker, _embedded(embedder, samples, 1 << 30)[0]))
        write_embeddings(folder, split, job, found)


def _embedded(embedder: Embedder, samples: np.ndarray, size: int) -> np.ndarray:
    """In equal windows of about that many frames."""
    features = embedder.frontend.fbank(embedder.frontend.long_enough(samples))
    edges = np.linspace(0, len(features), max(round(len(features) / size), 1) + 1).astype(np.int64)
    return embedder.embed(features, edges[None, [0, -1]], np.column_stack([edges[:-1], edges[1:]]))


def _sampled(cuts: list[DataCut], config: BackendConfig) -> list[DataCut]:
    taken: dict[str, float] = defaultdict(float)
    chosen = []
    for cut in (cuts[index] for index in np.random.default_rng(0).permutation(len(cuts))):
        speaker = cut.supervisions[0].speaker
        if (speaker in taken or len(taken) < config.most_speakers) and taken[speaker] < config.seconds_per_speaker:
            taken[speaker] += cut.duration
            chosen.append(cut)
    return chosen
