"""`leitai apply` with a classifier."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from leitai.audio import AudioSource, read_audio
from leitai.commands.apply import printable
from leitai.runtime.classifier import Classifier
from leitai.tasks.classification.hypotheses import Scores, write_answers


class ClassifierApplier:
    def __init__(self, model: Path, out: Path | None) -> None:
        self.classifier, self.out = Classifier(model), out
        self.outputs = ["hyp.txt", "scores.tsv"]
        self.scores = Scores(self.classifier.labels, {})

    def answer(self, source: AudioSource) -> np.ndarray:
        audio, rate = read_audio(source)
        if self.classifier.hears_nothing(audio):
            sys.stderr.write(
                f"warning: {source.location} is silent where the model listens, so its label means nothing\n"
            )
        return self.classifier.log_posteriors(audio, rate)

    def report(self, file: Path, answer: np.ndarray) -> tuple[dict[str, Any], list[str]]:
        name, label = printable(file), self.scores.labels[answer.argmax()]
        self.scores.by_utt[name] = answer
        posteriors = dict(zip(self.scores.labels, np.exp(answer).tolist(), strict=True))
        return {"label": label, "scores": posteriors}, [f"{name}\t{label}\t{posteriors[label]:.3f}"]

    def finish(self) -> None:
        if self.out and self.scores.by_utt:
            write_answers(self.out, self.scores)
