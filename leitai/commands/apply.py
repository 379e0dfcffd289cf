"""`leitai apply`."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from leitai.audio import DEFAULT_PCM_FORMAT, AudioError, AudioSource, PcmFormat, find_files, only_audio, read_audio
from leitai.errors import UserError, some_of
from leitai.runtime.card import model_folder
from leitai.runtime.classifier import Classifier
from leitai.tasks.classification.hypotheses import Scores, write_answers

MOST_THREADS = 8


def apply_model(model: Path, paths: list[Path], out: Path | None, as_json: bool, pcm_format: str | None) -> int:
    pcm_format = pcm_format or DEFAULT_PCM_FORMAT
    PcmFormat.parse(pcm_format)
    classifier = Classifier(model_folder(model))
    if out and out.exists() and not out.is_dir():
        raise UserError(f"--out {out} is a file. Name a folder.")
    if out and (taken := [name for name in ("hyp.txt", "scores.tsv") if (out / name).exists()]):
        raise UserError(f"{out / taken[0]} exists. Remove it, or choose another --out.")

    def classify(path: Path) -> np.ndarray | str:
        if path.is_dir():
            return f"{path} holds no audio files. Name a file itself if its suffix is unusual."
        try:
            audio, rate = read_audio(AudioSource(str(path), pcm_format=pcm_format))
            if classifier.hears_nothing(audio):
                sys.stderr.write(f"warning: {path} is silent where the model listens, so its label means nothing\n")
            return classifier.log_posteriors(audio, rate)
        except UserError as error:
            return str(error) if isinstance(error, AudioError) else f"{path}: {error}"

    below = {path: find_files(path) for path in paths}
    files = list(dict.fromkeys(file for path in paths for file in only_audio(below[path]) or [path]))
    if skipped := sorted({file for found in below.values() for file in found} - set(files)):
        print(
            f"note: {len(skipped)} file(s) without an audio suffix are left out: {some_of(map(str, skipped), 3)}",
            file=sys.stderr,
        )
    scores = Scores(classifier.labels, {})
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        for file, answer in zip(files, pool.map(classify, files), strict=True):
            if isinstance(answer, str):
                print(f"error: {answer}", file=sys.stderr)
                continue
            name = os.fsencode(file).decode(errors="backslashreplace")
            scores.by_utt[name] = answer
            label, posteriors = (
                scores.labels[answer.argmax()],
                dict(zip(scores.labels, np.exp(answer).tolist(), strict=True)),
            )
            record = {"file": name, "label": label, "scores": posteriors}
            print(json.dumps(record, ensure_ascii=False) if as_json else f"{name}\t{label}\t{posteriors[label]:.3f}")
    finally:
        pool.shutdown(cancel_futures=True)
    if out and scores.by_utt:
        write_answers(out, scores)
    return int(len(scores.by_utt) < len(files))
