"""Stage 7: the test set's text, in the form that the official scorer reads."""

from pathlib import Path

from leitai.errors import UserError, some_of
from leitai.files import read_lines, write_lines
from leitai.recognition.stages.transcripts import read_transcripts
from leitai.recognition.text_files import read_hypotheses
from leitai.runtime.card import read_card


def submit(manifests: Path, decoded: Path, path: Path) -> None:
    """Every utterance gets a line, since the official scorer would pass over one that has none."""
    card, transcripts = read_card(decoded), read_transcripts(manifests)
    split = "test" if any(transcript.split == "test" for transcript in transcripts) else "dev"
    names = {t.utt: "_".join(t.utt.split()) for t in transcripts if t.split == split}
    answers = read_hypotheses(decoded / split / f"{card['searches'][0]}.txt", ids=names)
    write_lines(path, (f"{name} {answers.get(utt, '')}".rstrip() for utt, name in names.items()))
    if len({line.split()[0] for line in read_lines(path) if line}) != len(names):
        raise UserError("two ids differ only in spaces and underscores, and a submitted id holds no space. Rename one.")
    print(f"  {len(names):,} {split} utterances, by {card['searches'][0]}")
    if odd := [utt for utt, name in names.items() if name != utt or not name.isascii()]:
        print(f"note: the official scorer misreads ids with spaces (here _) or Chinese characters: {some_of(odd, 3)}")
    if card["outside_data"]:
        print(f"note: declare what the model used besides the corpus: {', '.join(card['outside_data'])}")
