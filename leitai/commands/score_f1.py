"""`leitai score f1`."""

import json
import sys
from argparse import Namespace

from leitai.data.groups import groups_of
from leitai.errors import UserError, some_of
from leitai.metrics.events import event_scores
from leitai.recognition.text_files import renamed_like
from leitai.stutter.labels import read_labels
from leitai.stutter.reports import format_scores


def score_f1(options: Namespace) -> int:
    references, answers = (read_labels(path, options.encoding) for path in (options.ref, options.hyp))
    if not references:
        raise UserError(f"{options.ref} is empty. It needs lines of an id and five labels.")
    spelt = {"_".join(utt.split()): utt for utt in references}  # as a submission has them
    answers = renamed_like(
        references, {utt if utt in references else spelt.get(utt, utt): own for utt, own in answers.items()}
    )
    if answers and answers.keys().isdisjoint(references):
        raise UserError(
            f"{options.hyp} and {options.ref} share no id: one has '{next(iter(answers))}', the other "
            f"'{next(iter(references))}'. Spell them alike."
        )
    for ids, what in (
        ([utt for utt in references if utt not in answers], "have no hypothesis and count as answered with no event"),
        ([utt for utt in answers if utt not in references], "have no reference and are ignored"),
    ):
        if ids:
            print(f"warning: {len(ids)} clip(s) {what}: {some_of(ids)}", file=sys.stderr)
    groups, split = groups_of(references, options.groups, options.split, options.encoding)
    found = event_scores(references, answers, groups) | ({"split": split} if split else {})
    table = format_scores(found, "all") + f"\nSeverities are those of the {split} split." * bool(split)
    print(json.dumps(found, ensure_ascii=False) if options.json else table)
    return 0
