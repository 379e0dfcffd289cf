"""Stage 5 with Whisper as it was released: a row to compare a trained recogniser with."""

import re
from pathlib import Path

import numpy as np

from leitai.data.manifests import cuts_with_audio, job_cuts
from leitai.files import read_jsonl, write_jsonl
from leitai.recognition.stages.decoding import merge_jobs
from leitai.recognition.stages.transcripts import DECODED, read_transcripts
from leitai.recognition.text import normalized, words
from leitai.timing import Stopwatch
from leitai.whisper import Whisper

HAN = re.compile("[\u3400-\u9fff]")
CHINESE_SHARE = 0.8
SIZE_FILE = "parameters.jsonl"


def decode_job(source: str, manifests: Path, folder: Path, job: int, jobs: int) -> None:
    """Whisper is told that a Chinese corpus is Chinese. Otherwise it detects each utterance's language."""
    chinese = [
        bool(HAN.fullmatch(word)) for transcript in read_transcripts(manifests) for word in words(transcript.text)
    ]
    whisper = Whisper(source, "zh" if sum(chinese) > CHINESE_SHARE * len(chinese) else "", device="cpu")
    rows, stopwatch = [], Stopwatch()
    for cut, audio in cuts_with_audio(job_cuts(manifests, DECODED, job, jobs)):
        with stopwatch.decoding(cut.duration):
            samples = audio.mean(axis=0)
            text = whisper(samples, cut.sampling_rate).text if np.ptp(samples) else ""
        rows.append({"utt": cut.id, "texts": [normalized(text)], "words": []})
    write_jsonl(folder / "jobs" / f"{job}.jsonl", rows)
    write_jsonl(folder / SIZE_FILE, [{"parameters": whisper.model.num_parameters()}])
    stopwatch.write(folder, job)
    print(f"decoded {len(rows)} utterances")


def merge(source: str, manifests: Path, folder: Path) -> None:
    name = f"Whisper {Path(source).name}"
    card = {
        "task": "recognition",
        "description": f"{name}, untuned",
        **read_jsonl(folder / SIZE_FILE)[0],
        "data": {"name": name, "sets": {}},
        "outside_data": [f"the pretrained model {name}"],
        "decoding": {"precision": "fp32", "tuned_on": 0},
        "hotwords": "",
    }
    merge_jobs(card, ["whisper"], manifests, folder)
    (folder / SIZE_FILE).unlink()
