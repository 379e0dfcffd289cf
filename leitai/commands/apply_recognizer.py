"""`leitai apply` with a recogniser."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from leitai.audio import AudioSource, stream_audio
from leitai.commands.apply import output_names, printable
from leitai.errors import UserError, some_of
from leitai.files import read_lines, write_lines
from leitai.recognition.recognizer import Recognizer
from leitai.recognition.settings import Search
from leitai.recognition.text import STUTTER_MARKUP, normalized, words
from leitai.recognition.text_files import write_texts
from leitai.recognition.transcript import Word, ctm_lines, srt_lines, text_of
from leitai.runtime.frontend import mono_blocks

TEXT_FILE = "hyp.txt"


class RecognizerApplier:
    def __init__(self, model: Path, files: list[Path], options: Namespace, threads: int) -> None:
        if options.align and (options.search or options.hotwords):
            raise UserError("--align times a known text, so it takes no --search and no --hotwords")
        search = Search.parse(options.search) if options.search not in (None, "default") else None
        self.recognizer, self.options = Recognizer(model, threads), options
        self.search = search or self.recognizer.search
        if options.hotwords:
            self.recognizer.use_hotwords(options.hotwords, options.encoding)
        self.recognizer.check(self.search)
        self.names = output_names(files)
        self.outputs = [TEXT_FILE, *(name + suffix for name in self.names.values() for suffix in (".ctm", ".srt"))]
        self.texts: dict[str, str] = {}

    def answer(self, source: AudioSource) -> list[Word]:
        if not self.options.align:
            return self.recognizer.transcribe(
                mono_blocks(stream_audio(source), self.recognizer.frontend), [self.search]
            )[0]
        return self.recognizer.align(
            mono_blocks(stream_audio(source), self.recognizer.frontend),
            self._known_text(Path(source.location).with_suffix(".txt")),
        )

    def report(self, file: Path, answer: list[Word]) -> tuple[dict[str, Any], list[str]]:
        name, text = self.names[file], text_of(answer)
        self.texts[name] = text
        if out := self.options.out:
            write_lines(out / f"{name}.ctm", ctm_lines(name, answer))
            write_lines(out / f"{name}.srt", srt_lines(answer))
        lines = ctm_lines(name, answer) if self.options.align else [f"{printable(file)}\t{text}"]
        return {"text": text, "words": [word._asdict() for word in answer]}, lines

    def finish(self) -> None:
        if self.options.out and self.texts:
            write_texts(self.options.out / TEXT_FILE, self.texts)

    def _known_text(self, path: Path) -> str:
        if not path.is_file():
            raise UserError(f"--align needs its text in {path}")
        parts = " ".join(read_lines(path, self.options.encoding)).split()
        has_id = len(parts) > 1 and parts[0] == path.stem and not path.stem.isalpha()
        if STUTTER_MARKUP.search(text := " ".join(parts[has_id:])):
            raise UserError(f"{path} holds stutter mark-up. Write the words as they are spoken, without it.")
        text, units = normalized(text), self.recognizer.units
        if unknown := [word for word in dict.fromkeys(words(text)) if units.unknown in units.encode(word)]:
            sys.stderr.write(f"warning: {path}: the model does not know {some_of(unknown)}, whose times are guesses\n")
        return text
