"""`leitai score accuracy`."""

import json
import sys
from pathlib import Path

from leitai.errors import UserError, some_of
from leitai.metrics.classification import classification_scores
from leitai.tasks.classification.hypotheses import Scores, read_labels, read_scores, renamed_like
from leitai.tasks.classification.results import detection_from, format_classes, format_sets


def score_accuracy(ref: Path, hyp: Path, column: str, scores_file: Path | None, encoding: str, as_json: bool) -> int:
    references, answers = read_labels(ref, encoding, column), read_labels(hyp, encoding, column)
    if not references:
        raise UserError(f"{ref} is empty. It needs lines of an id and a label.")
    hypotheses = {name: answers[utt] for utt, name in renamed_like(list(references), answers).items()}
    if hypotheses and not hypotheses.keys() & references.keys():
        raise UserError(
            f"{hyp} and {ref} share no id: one has '{next(iter(answers))}', the other '{next(iter(references))}'. "
            "Put the id first on each line, spelt alike in both."
        )
    known = set(references.values())
    warnings = {
        "have no hypothesis and count as errors": [utt for utt in references if utt not in hypotheses],
        "have no reference and are ignored": [utt for utt in hypotheses if utt not in references],
        "have a label that no reference has, and count as errors": [
            f"{utt} ({label})" for utt, label in hypotheses.items() if utt in references and label not in known
        ],
    }
    for what, ids in warnings.items():
        if ids:
            print(f"warning: {len(ids)} id(s) {what}: {some_of(ids)}", file=sys.stderr)

    found = classification_scores(references, hypotheses)
    if scores_file:
        scores = read_scores(scores_file, encoding)
        spelling = {label.casefold(): label for label in known - set(scores.labels)}
        scores = Scores(
            [name if name in known else spelling.get(name.casefold(), name) for name in scores.labels], scores.by_utt
        )
        if unscored := known - set(scores.labels):
            raise UserError(f"{scores_file} has no column for {some_of(sorted(unscored))}. Add one for every label.")
        if others := sorted(set(scores.labels) - known):
            print(f"note: {some_of(others)} in {scores_file} count as labels that no reference has", file=sys.stderr)
        by_utt = {name: scores.by_utt[utt] for utt, name in renamed_like(list(references), scores.by_utt).items()}
        if unscored := (hypotheses.keys() & references.keys()) - by_utt.keys():
            raise UserError(f"{scores_file} has no line for {some_of(sorted(unscored))}, which {hyp} answers")
        found |= detection_from(references, Scores(scores.labels, by_utt))
    tables = f"{format_sets({'all': found})}\n\n{format_classes(found, 'label')}"
    print(json.dumps(found, ensure_ascii=False) if as_json else tables)
    return 0
