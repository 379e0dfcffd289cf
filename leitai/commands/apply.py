"""`leitai apply`: what all tasks share."""

import json
import os
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from leitai.audio import DEFAULT_PCM_FORMAT, AudioError, AudioSource, PcmFormat, find_files, only_audio
from leitai.data.rttm import recording_names
from leitai.errors import UserError, some_of
from leitai.runtime.card import model_folder, opening, task_of

MOST_THREADS = 8
OWN_OPTIONS = {
    "classification": (),
    "stutter_detection": (),
    "diarization": ("speakers", "method"),
    "recognition": ("search", "hotwords", "align"),
    "restoration": ("strength", "rate"),
    "separation": (),
}


class Applier(Protocol):
    outputs: list[str]  # the files that it would write into --out

    def answer(self, source: AudioSource) -> Any:
        """Called from several threads."""

    def report(self, file: Path, answer: Any) -> tuple[dict[str, Any], list[str]]:
        """The answer for JSON, and as lines of text."""

    def finish(self) -> None: ...


def printable(file: Path | str) -> str:
    return os.fsencode(file).decode(errors="backslashreplace")


def output_names(files: list[Path]) -> dict[Path, str]:
    audio = [file for file in files if not file.is_dir()]
    return dict(zip(audio, map(printable, recording_names(audio)), strict=True))


def apply_model(options: Namespace) -> int:
    pcm_format, out = options.pcm_format or DEFAULT_PCM_FORMAT, options.out
    pcm = PcmFormat.parse(pcm_format)
    if options.audio == [Path("-")]:
        return _filter_pcm(model_folder(options.model), pcm, options)
    files, cores = _audio_files(options.audio, options.align), min(os.cpu_count() or 1, MOST_THREADS)
    if (task := _checked_task(model_folder(options.model), options)) == "separation":
        from leitai.separation.folders import is_reference

        files = [file for file in files if file in options.audio or not is_reference(file)]
    with opening(options.model):
        applier = _applier(task, model_folder(options.model), files, options, threads=max(cores // len(files), 1))
    if out and out.exists() and not out.is_dir():
        raise UserError(f"--out {out} is a file. Name a folder.")
    if out and (taken := [name for name in applier.outputs if (out / name).exists()]):
        raise UserError(f"{out / taken[0]} exists. Remove it, or choose another --out.")

    def answer(path: Path) -> Any:
        if path.is_dir():
            return UserError(f"{path} holds no audio files. Name a file itself if its suffix is unusual.")
        try:
            return applier.answer(AudioSource(str(path), pcm_format=pcm_format))
        except UserError as error:
            return error if isinstance(error, AudioError) else UserError(f"{path}: {error}")

    failed, pool = False, ThreadPoolExecutor(cores)
    try:
        for file, found in zip(files, pool.map(answer, files), strict=True):
            if isinstance(found, UserError):
                print(f"error: {found}", file=sys.stderr)
                failed = True
                continue
            record, lines = applier.report(file, found)
            for line in (
                [json.dumps({"file": printable(file), **record}, ensure_ascii=False)] if options.json else lines
            ):
                print(line)
    finally:
        pool.shutdown(cancel_futures=True)
    applier.finish()
    return int(failed)


def _audio_files(paths: list[Path], with_texts: bool) -> list[Path]:
    below = {path: find_files(path) for path in paths}
    files = list(dict.fromkeys(file for path in paths for file in only_audio(below[path]) or [path]))
    texts = {file.with_suffix(".txt") for file in files if with_texts and file.name}
    if skipped := sorted({file for found in below.values() for file in found} - set(files) - texts):
        print(
            f"note: {len(skipped)} file(s) without an audio suffix are left out: {some_of(map(str, skipped), 3)}",
            file=sys.stderr,
        )
    return files


def _checked_task(model: Path, options: Namespace) -> str:
    task = task_of(model)
    if task not in OWN_OPTIONS:
        raise UserError(f"{model} is one part of a model. Name the whole, exp/<tag>/model.")
    for other, names in OWN_OPTIONS.items():
        if other != task and (given := [name for name in names if _is_given(getattr(options, name))]):
            raise UserError(f"--{given[0]} is for {other}, and {model} is a model for {task}")
    return task


def _is_given(option: object) -> bool:
    return option is not None and option is not False


def _filter_pcm(model: Path, pcm: PcmFormat, options: Namespace) -> int:
    if _checked_task(model, options) != "restoration":
        raise UserError(f"only a restorer reads standard input. Give {model} files or folders.")
    from leitai.commands.apply_restorer import filter_pcm

    return filter_pcm(model, pcm, options)


def _applier(task: str, model: Path, files: list[Path], options: Namespace, threads: int) -> Applier:
    if task == "restoration":
        from leitai.commands.apply_restorer import RestorerApplier

        return RestorerApplier(model, files, options, threads)
    if task == "separation":
        from leitai.commands.apply_separator import SeparatorApplier

        return SeparatorApplier(model, files, options.out, threads)
    if task == "diarization":
        from leitai.commands.apply_diarizer import DiarizerApplier

        return DiarizerApplier(model, files, options.out, options.method, options.speakers, threads)
    if task == "recognition":
        from leitai.commands.apply_recognizer import RecognizerApplier

        return RecognizerApplier(model, files, options, threads)
    if task == "stutter_detection":
        from leitai.commands.apply_detector import DetectorApplier

        return DetectorApplier(model, files, options.out, threads)
    from leitai.commands.apply_classifier import ClassifierApplier

    return ClassifierApplier(model, options.out)
