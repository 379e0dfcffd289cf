"""Stage 5's folder: the answers for each split, and the card of the model that gave them."""

import shutil
from pathlib import Path

from leitai.data.summary import read_references, read_summary
from leitai.errors import UserError
from leitai.files import write_lines
from leitai.runtime.card import read_card, write_card
from leitai.tasks.classification.hypotheses import Scores, read_scores, write_answers


def merge_jobs(model: Path, manifests: Path, splits: list[str], folder: Path) -> None:
    card, sets = read_card(model), read_summary(manifests)["sets"]
    jobs = sorted(folder.glob("job*"))
    answers = {utt: scores for job in jobs for utt, scores in read_scores(job / "scores.tsv").by_utt.items()}
    references = read_references(manifests)
    for split in (split for split in splits if split in sets):
        by_utt = {r.utt: answers[r.utt] for r in references if r.split == split and r.utt in answers}
        if len(by_utt) != sets[split]["utterances"]:
            raise UserError(f"only {len(by_utt)} of {sets[split]['utterances']} {split} utterances were decoded")
        write_answers(folder / split, Scores(card["labels"], by_utt))
        write_lines(folder / split / "ref.txt", sorted(f"{r.utt}\t{r.label}" for r in references if r.split == split))
    write_card(folder, card)
    for job in jobs:
        shutil.rmtree(job)
