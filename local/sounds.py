"""Stage 1: list the noises or room responses to train with. MUSAN and RIRS_NOISES are read by lhotse."""

import csv
from pathlib import Path

import numpy as np
import soundfile
from lhotse import RecordingSet
from lhotse.recipes import prepare_musan, prepare_rir_noise

from leitai.arguments import Parser
from leitai.audio import AudioSource
from leitai.augment.sounds import listed_sounds, read_sound, rooms_of
from leitai.augment.waveform import looped
from leitai.data.corpus import Utterance
from leitai.data.inspection import Inspection
from leitai.data.summary import DATA_FORMAT_VERSION, SUMMARY_FILE
from leitai.data.table import INDEX_FILE
from leitai.errors import UserError, run_main
from leitai.files import write_json

SAMPLE_RATE = 16000
BABBLE_SECONDS, MOST_BABBLES = 20, 300
BABBLE_TALKERS = (3, 7)
ROOM_SIZES = ("small", "medium")


def list_sounds(kind: str, corpus: Path, folder: Path, encoding: str) -> None:
    folder.mkdir(parents=True)
    name, made = corpus.parent.name if corpus.name == INDEX_FILE else corpus.name, []
    if all((corpus / part).is_dir() for part in ("music", "noise", "speech")) and kind == "noise":
        name, parts = "MUSAN", prepare_musan(corpus)
        sounds = [(file, "train") for part in ("noise", "music") for file in _files(parts[part]["recordings"])]
        made = _write_babble(_files(parts["speech"]["recordings"]), folder)
    elif (corpus / "simulated_rirs").is_dir():
        part = "sim_rir" if kind == "rir" else "point_noise"
        name, recordings = "RIRS_NOISES", prepare_rir_noise(corpus, parts=part)[part]["recordings"]
        wanted = recordings.filter(lambda recording: kind == "noise" or recording.id.startswith(ROOM_SIZES))
        sounds = [(file, "train") for file in _files(wanted)]
    else:
        sounds = listed_sounds(corpus, encoding)

    inspection = Inspection(AudioSource(file) for file, _ in sounds)
    usable = [row for row in sounds if inspection.cut(Utterance(Path(row[0]).name, AudioSource(row[0]), str(corpus)))]
    inspection.show_problems()
    if not any(split == "train" for _, split in usable):
        raise UserError(f"--{kind} {corpus} holds no audio to train with. Name a folder of audio files, or a table.")
    rows: list[tuple[str, ...]] = [("file", "split"), *usable, *made]
    if kind == "rir" and any(map(any, (rooms := rooms_of(corpus, encoding)).values())):
        rows = [("file", "split", "room", "mic_pair"), *((file, split, *rooms[file]) for file, split in usable)]
    with (folder / INDEX_FILE).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
    inspection.record(folder)
    write_json(folder / SUMMARY_FILE, {"name": name}, DATA_FORMAT_VERSION)
    print(f"  {len(usable) + len(made)} sounds of {name}")


def _files(recordings: RecordingSet) -> list[str]:
    return sorted(recording.sources[0].source for recording in recordings)


def _write_babble(speech: list[str], folder: Path) -> list[tuple[str, str]]:
    """One voice in the background would be a speaker. Several at once are a noise."""
    rng, names = np.random.default_rng(0), [f"babble{n}.wav" for n in range(min(len(speech), MOST_BABBLES))]
    for name in names:
        talkers = rng.choice(speech, rng.integers(*BABBLE_TALKERS, endpoint=True)).tolist()
        voices = [
            looped(read_sound.__wrapped__(file, SAMPLE_RATE), BABBLE_SECONDS * SAMPLE_RATE, rng) for file in talkers
        ]
        babble = np.sum([voice / max(voice.std(), 1e-6) for voice in voices], axis=0)
        soundfile.write(folder / name, babble / max(np.abs(babble).max(), 1), SAMPLE_RATE)
    return [(name, "train") for name in names]


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("kind", choices=["noise", "rir"])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("listing", type=Path)
    options = parser.parse_args()
    list_sounds(options.kind, options.corpus, options.listing, options.encoding)


if __name__ == "__main__":
    run_main(main)
