"""Stage 1: the fixed dev and test pairs. Each set is a folder with `noisy/` and `clean/`, as the challenge's are."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from lhotse.cut.data import DataCut

from leitai.data.manifests import columns_of, cuts_with_audio, read_cuts, source_of
from leitai.data.summary import read_summary
from leitai.restoration.columns import CLEAN, CORPUS, KIND
from leitai.restoration.simulator import UNTOUCHED, Simulator, SimulatorConfig
from leitai.restoration.stages.held_out import CLEAN_SUFFIX, HeldOutPair, write_pairs
from leitai.runtime.framing import SAMPLE_RATE
from leitai.runtime.frontend import resample

# Four in five pairs follow the official chain.
FAMILY_CYCLE = (*["chain"] * 4, "coded", *["chain"] * 4, "processed")
PAIRS_PER_UNTOUCHED = 5
# PESQ fails on less, and slows down on more.
SHORTEST_SECONDS, LONGEST_SECONDS = 1.0, 15.0
SILENT_PEAK = 1e-4


def make_pairs(manifests: Path, folder: Path, count: int, simulation: SimulatorConfig) -> None:
    summary = read_summary(manifests)
    pairs: list[HeldOutPair] = []
    for split in ("dev", "test"):
        cuts = read_cuts(manifests, [split])
        versions, clean = ([cut for cut in cuts if (KIND in columns_of(cut)) == wanted] for wanted in (True, False))
        simulator = Simulator(simulation, split)
        if versions:
            chosen = versions if split in summary["given_splits"] else _shuffled(versions)[:count]
            pairs += _copied(chosen, {cut.id: cut for cut in clean}, folder / split)
        elif clean:
            families = [FAMILY_CYCLE[index % len(FAMILY_CYCLE)] for index in range(count)]
            pairs += _simulated(clean, families, simulator, folder / split)
        if clean:
            untouched = [UNTOUCHED] * min(-(-count // PAIRS_PER_UNTOUCHED), len(clean))
            pairs += _simulated(clean, untouched, simulator, folder / (split + CLEAN_SUFFIX))
    pairs += [HeldOutPair(split, "", utt, (), True) for utt, split in summary["lost_pairs"]]
    pairs += [HeldOutPair(split, "", utt, (), False) for utt, split in summary.get("lost_blind", [])]
    write_pairs(folder, pairs, summary)
    print("  " + ", ".join(f"{number} in {name}" for name, number in Counter(pair.set for pair in pairs).items()))


def _copied(versions: list[DataCut], clean: dict[str, DataCut], folder: Path) -> Iterator[HeldOutPair]:
    """A file keeps its name, on which the official scorer pairs, unless another has it too."""
    stems = {cut.id: Path(source_of(cut).location).stem for cut in versions}
    uses = Counter(stems.values())
    for index, cut in enumerate(versions):
        stem, original = stems[cut.id], clean.get(columns_of(cut).get(CLEAN, ""))
        name = f"{stem}.wav" if uses[stem] == 1 else f"{stem}-{index + 1}.wav"
        for side, own in (("noisy", cut), ("clean", original)):
            if own is not None:
                audio = next(cuts_with_audio([own]))[1]
                _write(folder / side / name, audio.T / max(float(np.abs(audio).max()), 1), own.sampling_rate, "PCM_24")
        yield HeldOutPair(folder.name, name, cut.id, (columns_of(cut)[KIND],), original is not None)


def _simulated(cuts: list[DataCut], families: list[str], simulator: Simulator, folder: Path) -> list[HeldOutPair]:
    """The corpora take turns, and each goes through its utterances in a fixed order."""
    by_corpus = defaultdict(list)
    for cut in _shuffled([cut for cut in cuts if cut.duration >= SHORTEST_SECONDS] or cuts):
        by_corpus[columns_of(cut)[CORPUS]].append(cut)
    queues, uses, pairs = [by_corpus[name] for name in sorted(by_corpus)], defaultdict(list), []
    for index in range(len(families)):
        turn, corpus = divmod(index, len(queues))
        uses[queues[corpus][turn % len(queues[corpus])].id].append(index)
    for cut, audio in cuts_with_audio([cut for cut in cuts if cut.id in uses]):
        rate = cut.sampling_rate
        speech = resample(audio[:, : round(LONGEST_SECONDS * rate)].mean(axis=0), rate, SAMPLE_RATE)
        for index in uses[cut.id] if np.abs(speech).max() > SILENT_PEAK else ():
            pair = simulator(speech, np.random.default_rng([zlib.crc32(folder.name.encode()), index]), families[index])
            name = f"{index + 1:04}.wav"
            _write(folder / "noisy" / name, pair.degraded, SAMPLE_RATE, "PCM_16")
            _write(folder / "clean" / name, pair.target, SAMPLE_RATE, "PCM_16")
            alone = families[index] == "chain" and len(pair.kinds) == 1 and UNTOUCHED not in pair.kinds
            kinds = (*pair.kinds, *[f"{pair.kinds[0]} alone"] * alone)
            pairs.append(HeldOutPair(folder.name, name, cut.id, kinds, True))
    return sorted(pairs)


def _shuffled(cuts: list[DataCut]) -> list[DataCut]:
    return sorted(cuts, key=lambda cut: zlib.crc32(cut.id.encode(errors="replace")))


def _write(path: Path, samples: np.ndarray, rate: int, subtype: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, subtype)
