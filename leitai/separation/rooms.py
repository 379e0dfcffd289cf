"""Room responses for one microphone and for two: measured, or simulated by the image method."""

import zlib
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from leitai.audio import AudioSource, read_audio
from leitai.augment.sounds import names_splits, read_sound, rooms_of, share_of_split, sound_files
from leitai.errors import UserError
from leitai.runtime.frontend import fitted, resample
from leitai.runtime.spectra import SAMPLE_RATE, SOURCES, SPACING_METRES, SPACING_SECONDS

SIMULATED_ROOMS, PLACES = 1000, 6
SMALLEST_ROOM, LARGEST_ROOM = (3, 3, 2.5), (8, 7, 3.5)
RT60 = (0.15, 0.5)
DISTANCES = (0.4, 4.0)
HIGHEST_ORDER, RESPONSE_SAMPLES = 20, 6000
DIRECT_SAMPLES, DIRECT_BAND_HZ = 32, (1000, 4000)


class Rooms:
    def __init__(self, corpus: Path | None, split: str) -> None:
        self.split, named = split, rooms_of(corpus) if corpus else {}
        listed, scenes = sound_files(corpus, split), defaultdict(list)
        for file in listed:
            room, pair = named.get(file, ("", ""))
            scenes[room or str(Path(file).parent), pair].append(file)
        kept = _held_out(scenes, split) if corpus and not names_splits(corpus) else scenes
        room_of, rooms = {file: room for (room, _), files in kept.items() for file in files}, defaultdict(list)
        for file in filter(room_of.__contains__, listed):
            rooms[room_of[file]].append(file)
        self.measured = list(rooms.values())
        self.measured_pairs = [files for (_, pair), files in kept.items() if pair and len(files) >= SOURCES]

    def response(self, rng: Generator) -> np.ndarray:
        """A room, and then one of its responses: (time,)."""
        if not self.measured:
            return np.asarray(self.scene(rng, measured=False)[0, 0])
        files = self.measured[rng.integers(len(self.measured))]
        return _audible(file := files[rng.integers(len(files))], read_sound(file, SAMPLE_RATE))

    def scene(self, rng: Generator, measured: bool) -> np.ndarray:
        """Different places, as one pair of microphones hears them: (sources, 2, time)."""
        if not (measured and self.measured_pairs):
            return _simulated(self.split, int(rng.integers(SIMULATED_ROOMS)))[
                rng.choice(PLACES, SOURCES, replace=False)
            ]
        files = self.measured_pairs[rng.integers(len(self.measured_pairs))]
        responses = [_measured_pair(files[place]) for place in rng.choice(len(files), SOURCES, replace=False)]
        return np.stack([fitted(each, max(own.shape[1] for own in responses)) for each in responses])


def direction(response: np.ndarray) -> float:
    """Of the direct sound in (2, time): from 1, beyond the second microphone, to -1, beyond the first."""
    peak = int(np.abs(response[0]).argmax())
    direct = np.pad(response, ((0, 0), (DIRECT_SAMPLES // 2,) * 2))[:, peak : peak + DIRECT_SAMPLES]
    first, second = np.fft.rfft(direct * np.hanning(DIRECT_SAMPLES))
    hz, cross = np.fft.rfftfreq(DIRECT_SAMPLES, 1 / SAMPLE_RATE), second * first.conj()
    weights, turns = (
        np.abs(cross) * (hz >= DIRECT_BAND_HZ[0]) * (hz <= DIRECT_BAND_HZ[1]),
        2 * np.pi * hz * SPACING_SECONDS,
    )
    return float((weights * turns) @ np.angle(cross) / ((weights * turns) @ turns + 1e-20))


def _held_out(scenes: dict[tuple[str, str], list[str]], split: str) -> dict[tuple[str, str], list[str]]:
    """A room's responses stay together, and so do a pair's. Only a lone folder of responses is taken apart."""
    if len(scenes) == 1 and not (only := next(iter(scenes)))[1]:
        return {only: share_of_split(scenes[only], split)}
    paired, others = ([key for key in scenes if bool(key[1]) == wanted] for wanted in (True, False))
    return {key: scenes[key] for keys in (paired, others) for key in share_of_split(keys, split)}


def _audible(file: str, response: np.ndarray) -> np.ndarray:
    if not response.any():
        raise UserError(f"the room response {file} is silent. Replace it, or leave it out.")
    return response


@lru_cache(maxsize=1024)
def _measured_pair(file: str) -> np.ndarray:
    audio, rate = read_audio(AudioSource(file))
    if len(audio) < 2:
        raise UserError(f"{file} has a mic_pair, but only one channel. Empty the cell, or store both microphones.")
    return _audible(file, resample(audio[:2].T, rate, SAMPLE_RATE).T)


@lru_cache(maxsize=2 * SIMULATED_ROOMS)
def _simulated(split: str, number: int) -> np.ndarray:
    """An office with the microphones at the height of a desk or a stand: (places, 2, time)."""
    import pyroomacoustics

    pyroomacoustics.constants.set("num_threads", 1)  # or the rounding would depend on the machine
    rng = np.random.default_rng([zlib.crc32(split.encode()), number])
    size = rng.uniform(SMALLEST_ROOM, LARGEST_ROOM)
    absorption, order = pyroomacoustics.inverse_sabine(rng.uniform(*RT60), size)
    walls = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(size, SAMPLE_RATE, materials=walls, max_order=min(order, HIGHEST_ORDER))

    def sideways(metres: float) -> np.ndarray:
        angle = rng.uniform(0, 2 * np.pi)
        return metres * np.array([np.cos(angle), np.sin(angle), 0])

    middle, half = rng.uniform((0.7, 0.7, 0.7), (*size[:2] - 0.7, 1.5)), sideways(SPACING_METRES / 2)
    room.add_microphone_array(np.stack([middle - half, middle + half], axis=1))
    while len(room.sources) < PLACES:
        place = middle + sideways(np.exp(rng.uniform(*np.log(DISTANCES))))
        place[2] += rng.uniform(-0.1, 0.5)
        if (np.minimum(place, size - place) > 0.3).all():
            room.add_source(place)
    room.compute_rir()
    return np.array(
        [[fitted(each, RESPONSE_SAMPLES) for each in pair] for pair in zip(*room.rir, strict=True)], np.float32
    )
