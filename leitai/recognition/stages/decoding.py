"""Stage 5's folder: for each split the references, and each search's text; for the first search, times too."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from leitai.data.groups import write_groups
from leitai.data.manifests import cuts_with_audio, job_cuts
from leitai.data.summary import read_summary
from leitai.errors import UserError
from leitai.files import read_jsonl, write_jsonl, write_lines
from leitai.recognition.recognizer import Recognizer
from leitai.recognition.settings import BEAM_MODES, Search, search_names
from leitai.recognition.stages.transcripts import DECODED, read_transcripts
from leitai.recognition.text_files import write_texts
from leitai.recognition.transcript import Word, ctm_lines, text_of
from leitai.runtime.card import write_card
from leitai.runtime.frontend import resample
from leitai.timing import Stopwatch


def chosen_searches(recognizer: Recognizer, typed: Sequence[str]) -> list[Search]:
    """The first gives the headline. `default` is the model's own, and `all` is that and one of each other kind."""
    own, searches = recognizer.search, []
    for name in search_names(typed) or ["default", *["ctc_greedy"] * (not recognizer.hotwords)]:
        if name == "all":
            searches += _every_kind(recognizer)
        else:
            searches.append(own if name == "default" else Search.parse(name))
    for search in searches:
        recognizer.check(search)
    return list(dict.fromkeys(searches))


def _every_kind(recognizer: Recognizer) -> list[Search]:
    own, names = recognizer.search, [mode for mode in recognizer.modes if mode != "graph"]
    names += [*(f"{mode}+lm" for mode in names if mode in BEAM_MODES), "graph"] * recognizer.has_language_model
    streamed = [replace(own, chunk=16)] * recognizer.card["streams"]
    other_precision = replace(own, precision="fp32" if recognizer.precision == "int8" else "int8")
    searches = [own, *map(Search.parse, names), *streamed, other_precision]
    return [search for search in searches if search.mode in BEAM_MODES or not recognizer.hotwords]


def decode_job(
    recognizer: Recognizer, searches: list[Search], manifests: Path, folder: Path, job: int, jobs: int
) -> None:
    frontend, rows, stopwatch = recognizer.frontend, [], Stopwatch()
    for cut, audio in cuts_with_audio(job_cuts(manifests, DECODED, job, jobs)):
        with stopwatch.decoding(cut.duration):
            samples = resample(frontend.one_channel(audio), cut.sampling_rate, frontend.sample_rate)
            found = recognizer.transcribe([samples], searches)
        rows.append({"utt": cut.id, "texts": list(map(text_of, found)), "words": found[0]})
    write_jsonl(folder / "jobs" / f"{job}.jsonl", rows)
    stopwatch.write(folder, job)
    print(f"decoded {len(rows)} utterances")


def merge_jobs(card: dict[str, Any], searches: list[str], manifests: Path, folder: Path) -> None:
    answers = {row["utt"]: row for path in (folder / "jobs").iterdir() for row in read_jsonl(path)}
    sets, transcripts = read_summary(manifests)["sets"], read_transcripts(manifests)
    for split in DECODED:
        members = [transcript for transcript in transcripts if transcript.split == split]
        rows = [answers[transcript.utt] for transcript in members if transcript.utt in answers]
        if len(rows) != (expected := sets.get(split, {}).get("utterances", 0)):
            raise UserError(f"only {len(rows)} of {expected} {split} utterances were decoded")
        if not members:
            continue
        for index, search in enumerate(searches):
            write_texts(folder / split / f"{search}.txt", {row["utt"]: row["texts"][index] for row in rows})
        timed = (line for row in rows for line in ctm_lines(row["utt"], [Word(*word) for word in row["words"]]))
        write_lines(folder / split / f"{searches[0]}.ctm", timed)
        scored = [transcript for transcript in members if transcript.references]
        for version in scored[0].references if scored else ():
            name = "ref_corrected.txt" if version == "corrected" else "ref.txt"
            write_texts(folder / split / name, {t.utt: t.references.get(version, t.text) for t in scored})
        write_groups(folder / split, {transcript.utt: transcript.groups for transcript in members})
    write_card(folder, {**card, "searches": searches})
    shutil.rmtree(folder / "jobs")
