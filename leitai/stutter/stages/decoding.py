"""Stage 5's folder: for each split `ref.txt`, `hyp.txt`, the probabilities and the clips' groups."""

import shutil
from pathlib import Path

import numpy as np

from leitai.data.groups import write_groups
from leitai.data.manifests import cuts_with_audio, job_cuts
from leitai.data.provenance import check_no_leak
from leitai.data.summary import read_summary
from leitai.errors import UserError
from leitai.files import read_jsonl, write_jsonl, write_lines
from leitai.recognition.stages.transcripts import DECODED
from leitai.runtime.card import write_card
from leitai.runtime.frontend import resample
from leitai.stutter.detector import Detector
from leitai.stutter.labels import write_labels
from leitai.stutter.stages.clips import read_clips
from leitai.timing import Stopwatch


def decode_job(model: Path, manifests: Path, folder: Path, job: int, jobs: int) -> None:
    detector, rows, stopwatch = Detector(model), [], Stopwatch()
    check_no_leak(detector.card, read_summary(manifests), model)
    for cut, audio in cuts_with_audio(job_cuts(manifests, DECODED, job, jobs)):
        with stopwatch.decoding(cut.duration):
            samples = resample(detector.frontend.one_channel(audio), cut.sampling_rate, detector.frontend.sample_rate)
            rows.append({"utt": cut.id, "probabilities": detector.probabilities(samples).tolist()})
    write_jsonl(folder / "jobs" / f"{job}.jsonl", rows)
    stopwatch.write(folder, job)
    print(f"decoded {len(rows)} clips")


def merge_jobs(model: Path, manifests: Path, folder: Path) -> None:
    detector, sets, clips = Detector(model), read_summary(manifests)["sets"], read_clips(manifests)
    answers = {row["utt"]: row["probabilities"] for path in (folder / "jobs").iterdir() for row in read_jsonl(path)}
    for split in DECODED:
        members = [clip for clip in clips if clip.split == split]
        found = {clip.utt: answers[clip.utt] for clip in members if clip.utt in answers}
        if len(found) != (expected := sets.get(split, {}).get("utterances", 0)):
            raise UserError(f"only {len(found)} of {expected} {split} clips were decoded")
        if members:
            decided = {utt: (np.array(own) > detector.thresholds).astype(int).tolist() for utt, own in found.items()}
            write_labels(folder / split / "hyp.txt", decided)
            write_labels(folder / split / "ref.txt", {clip.utt: clip.labels for clip in members if clip.labels})
            write_lines(
                folder / split / "prob.txt",
                (f"{utt} {','.join(f'{p:.4f}' for p in own)}" for utt, own in found.items()),
            )
            write_groups(folder / split, {clip.utt: clip.groups for clip in members})
    write_card(folder, detector.card)
    shutil.rmtree(folder / "jobs")
