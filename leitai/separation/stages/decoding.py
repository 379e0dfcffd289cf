"""Stage 5's folder: `<set>/<mixture>/source<k>.wav`."""

from pathlib import Path

from leitai.audio import AudioSource, read_audio
from leitai.data.provenance import check_no_leak
from leitai.data.summary import read_summary
from leitai.errors import UserError, some_of
from leitai.runtime.separator import Separator
from leitai.runtime.spectra import SOURCES
from leitai.separation.folders import MIXTURE_FILE, source_files, write_sources
from leitai.separation.stages.held_out import FIRST_SUFFIX, read_mixtures
from leitai.timing import Stopwatch


def separate_job(model: Path, mixtures: Path, folder: Path, job: int, jobs: int) -> None:
    separator, share = Separator(model), [each for each in read_mixtures(mixtures) if each.usable][job - 1 :: jobs]
    check_no_leak(separator.card, read_summary(mixtures), model)
    stopwatch = Stopwatch()
    for mixture in share:
        audio, rate = read_audio(AudioSource(str(mixture.folder(mixtures) / MIXTURE_FILE)))
        with stopwatch.decoding(audio.shape[1] / rate):
            sources = separator(audio[:1] if mixture.set.endswith(FIRST_SUFFIX) else audio, rate)
        write_sources(folder / mixture.set / mixture.name, sources, "PCM_24")
    stopwatch.write(folder, job)
    print(f"separated {len(share)} mixtures")


def check_separated(mixtures: Path, folder: Path) -> None:
    usable = (each for each in read_mixtures(mixtures) if each.usable)
    if missing := [each.name for each in usable if len(source_files(folder / each.set / each.name)) != SOURCES]:
        raise UserError(f"{len(missing)} mixture(s) were not separated: {some_of(missing)}")
