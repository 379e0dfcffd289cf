"""Stage 2: the fixed dev and test mixtures. Each set is laid out as the challenge's simulated release is."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from lhotse.cut.data import DataCut

from leitai.data.audio_bank import AudioBank
from leitai.data.manifests import columns_of, cuts_with_audio, read_cuts
from leitai.data.summary import read_summary
from leitai.errors import UserError
from leitai.files import write_lines
from leitai.runtime.frontend import fitted, resample
from leitai.runtime.spectra import SAMPLE_RATE, SOURCES
from leitai.separation.columns import GROUP, MIXTURE, PLACE, RECORDED, ROLE, STEM
from leitai.separation.folders import KINDS_FILE, MIXTURE_FILE, source_name, write_sources
from leitai.separation.mixer import Mixer, MixingConfig
from leitai.separation.stages.held_out import (
    FIRST_SUFFIX,
    PAIR_SUFFIX,
    RECORDED_SUFFIX,
    RELEASE_SUFFIX,
    HeldOutMixture,
    write_mixtures,
)
from leitai.separation.stages.prepare import distinct_sources


def make_mixtures(manifests: Path, audio: Path, folder: Path, count: int, mixing: MixingConfig) -> None:
    """Test gets `count` simulated mixtures of each kind, and dev half as many."""
    summary, bank = read_summary(manifests), AudioBank(audio)
    mixtures: list[HeldOutMixture] = []
    rooms = {}
    for split, wanted in (("dev", -(-count // 2)), ("test", count)):
        mixtures += _copied(read_cuts(manifests, [split]), split, folder)
        if wanted and distinct_sources([item.columns for item in bank.items if item.split == split]) >= SOURCES:
            mixer = Mixer(bank, split, mixing)
            pairs = _simulated(mixer, wanted, True, folder / (split + PAIR_SUFFIX))
            mixtures += _simulated(mixer, wanted, False, folder / split) + pairs
            mixtures += [pair._replace(set=pair.set + FIRST_SUFFIX) for pair in pairs]
            rooms[split + PAIR_SUFFIX] = "measured" if mixer.rooms.measured_pairs else "simulated"
        elif wanted and split in summary["sets"]:
            print(f"note: {split} has fewer than {SOURCES} different sources, so nothing is mixed from it")
    for utt, split, recorded, sources in summary["lost_mixtures"]:
        mixtures.append(HeldOutMixture(_given_set(split, recorded), utt, ("",) * sources, usable=False))
    if not mixtures:
        raise UserError(f"there is nothing to separate: the corpus has no mixtures, and --mixtures {count} made none")
    write_mixtures(folder, mixtures, {**summary, "rooms": rooms})
    names = sorted({mixture.set for mixture in mixtures if not mixture.set.endswith(FIRST_SUFFIX)})
    print("  " + ", ".join(f"{sum(mixture.set == name for mixture in mixtures)} in {name}" for name in names))


def _simulated(mixer: Mixer, count: int, paired: bool, folder: Path) -> list[HeldOutMixture]:
    made, table = [], ["file\tkind"]
    for index in range(count):
        name, drawn = (
            f"sample-{index + 1:06}",
            mixer.draw(np.random.default_rng([zlib.crc32(folder.name.encode()), index]), paired),
        )
        _write(folder / name, drawn.mixture, drawn.sources)
        made.append(HeldOutMixture(folder.name, name, tuple("" if kind == STEM else kind for kind in drawn.kinds)))
        table += [f"{name}/{source_name(k)}\t{kind}" for k, kind in enumerate(made[-1].kinds, start=1)]
    write_lines(folder / KINDS_FILE, table)
    return made


def _copied(cuts: list[DataCut], split: str, folder: Path) -> Iterator[HeldOutMixture]:
    """At 16 kHz, and with the sources at the mixture's length."""
    stems = defaultdict(list)
    for cut in sorted(cuts, key=lambda cut: columns_of(cut).get(PLACE, "")):
        if columns_of(cut)[ROLE] == STEM:
            stems[columns_of(cut)[GROUP]].append(cut)
    for cut in (cut for cut in cuts if columns_of(cut)[ROLE] == MIXTURE):
        mixture = _at_16_khz(cut)
        sources = np.array([fitted(_at_16_khz(stem)[0], mixture.shape[1]) for stem in stems[columns_of(cut)[GROUP]]])
        own = HeldOutMixture(_given_set(split, RECORDED in columns_of(cut)), cut.id, ("",) * len(sources))
        peak = max(np.abs(mixture).max(), np.abs(sources).max(initial=1))
        _write(own.folder(folder), mixture / peak, sources / peak)
        yield own


def _given_set(split: str, recorded: bool) -> str:
    return split + (RECORDED_SUFFIX if recorded else RELEASE_SUFFIX)


def _at_16_khz(cut: DataCut) -> np.ndarray:
    return resample(next(cuts_with_audio([cut]))[1].T, cut.sampling_rate, SAMPLE_RATE).T


def _write(folder: Path, mixture: np.ndarray, sources: np.ndarray) -> None:
    write_sources(folder, sources, "PCM_24")
    soundfile.write(folder / MIXTURE_FILE, mixture.T, SAMPLE_RATE, "PCM_24")
