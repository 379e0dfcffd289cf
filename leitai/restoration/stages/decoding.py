"""Stage 5's folder: for each set, mono 44.1 kHz WAV files under the inputs' names."""

from pathlib import Path

import soundfile

from leitai.audio import AudioSource, read_audio
from leitai.data.provenance import check_no_leak
from leitai.data.summary import read_summary
from leitai.errors import UserError, some_of
from leitai.restoration.stages.held_out import read_pairs
from leitai.runtime.framing import SAMPLE_RATE
from leitai.runtime.frontend import resample
from leitai.runtime.restorer import Restorer
from leitai.timing import Stopwatch


def restore_job(model: Path, pairs: Path, folder: Path, job: int, jobs: int) -> None:
    restorer, share = Restorer(model), [pair for pair in read_pairs(pairs) if pair.name][job - 1 :: jobs]
    check_no_leak(restorer.card, read_summary(pairs), model)
    stopwatch = Stopwatch()
    for pair in share:
        audio, rate = read_audio(AudioSource(str(pair.file(pairs, "noisy"))))
        with stopwatch.decoding(audio.shape[1] / rate):
            restored = restorer(resample(audio.mean(axis=0), rate, SAMPLE_RATE)[None], SAMPLE_RATE)
        (folder / pair.set).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / pair.set / pair.name, restored[0], SAMPLE_RATE, "PCM_16")
    stopwatch.write(folder, job)
    print(f"restored {len(share)} files")


def check_restored(pairs: Path, folder: Path) -> None:
    if missing := [p.utt for p in read_pairs(pairs) if p.name and not (folder / p.set / p.name).is_file()]:
        raise UserError(f"{len(missing)} file(s) were not restored: {some_of(missing)}")
