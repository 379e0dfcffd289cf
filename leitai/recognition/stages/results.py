"""Stage 6: `results.json`, and its tables."""

from functools import cache
from pathlib import Path
from typing import Any

from leitai.data.provenance import describe_run, run_facts
from leitai.data.summary import read_summary
from leitai.data.units import syllables
from leitai.metrics.cer import Edits, align, aligned_texts, cer_scores
from leitai.recognition.reports import GROUPINGS, count_cells, format_scores, interval_text
from leitai.recognition.stages.transcripts import DECODED, read_transcripts
from leitai.recognition.text import is_spelt, words
from leitai.recognition.text_files import read_hypotheses
from leitai.runtime.card import read_card
from leitai.terminal import aligned


def toneless(text: str) -> list[str]:
    """Pinyin without tones. It shows what the ear gets right where the choice of character is wrong."""
    spoken = iter(syllables(text))
    return ["".join(next(spoken, ("", ""))[:2]) if _has_pinyin(word) else word for word in words(text)]


@cache
def _has_pinyin(word: str) -> bool:
    return not is_spelt(word) and bool(syllables(word))


def score_experiment(manifests: Path, decoded: Path) -> tuple[dict[str, Any], dict[str, dict[str, Edits]]]:
    """The results, and each set's alignments under the first search."""
    summary, card, transcripts = read_summary(manifests), read_card(decoded), read_transcripts(manifests)
    sets: dict[str, Any] = {}
    alignments: dict[str, dict[str, Edits]] = {}
    for split in DECODED:
        if not (scored := [t for t in transcripts if t.split == split and t.references]):
            continue
        groups, sounds = {t.utt: t.groups for t in scored}, {t.utt: toneless(t.text) for t in scored}
        first, *other_versions = scored[0].references
        searches = {}
        for search in card["searches"]:
            answers = read_hypotheses(decoded / split / f"{search}.txt", ids={t.utt for t in transcripts})
            edits = {
                v: aligned_texts({t.utt: t.references.get(v, t.text) for t in scored}, answers)
                for v in scored[0].references
            }
            alignments.setdefault(split, edits[first])
            by_sound = {utt: align(said, toneless(answers.get(utt, ""))) for utt, said in sounds.items()}
            searches[search] = {
                **cer_scores(edits[first], groups),
                "missing": len(groups.keys() - answers.keys()),
                "syllable_error": cer_scores(by_sound, {})["cer"],
                **{version: cer_scores(edits[version], groups) for version in other_versions},
            }
        headline = card["searches"][0]
        sets[split] = {**searches[headline], "reference": first, "search": headline, "searches": searches}
    results = {
        "task": "recognition",
        **run_facts(card, summary),
        "decoding": {**card["decoding"], "hotwords": card["hotwords"]},
        "tuned_on": "dev" if card["decoding"]["tuned_on"] else "nothing",
        "sets": sets,
    }
    return results, alignments


def format_results(results: dict[str, Any]) -> str:
    decoding, sets, lines = results["decoding"], results["sets"], describe_run(results)
    lines[0] += f", in {decoding['precision']}"
    lines += [f"Hot words: {decoding['hotwords']}"] * bool(decoding["hotwords"])
    if not sets:
        return "\n".join([*lines, "No dev or test utterance has a transcript, so nothing is scored."])
    headline = "test" if "test" in sets else "dev"
    corrected = "corrected" in sets[headline]
    rows = [["set and search", "CER", "N", "S", "D", "I", "95% interval", *["corrected"] * corrected, "syllables"]]
    for name, found in sets.items():
        for search, own in found["searches"].items():
            more = [own.get("corrected", own)["cer"]] * corrected + [own["syllable_error"]]
            rows.append(
                [f"{name} {search}", *count_cells(own), interval_text(own["interval"]), *(f"{x:.2f}" for x in more)]
            )
    tables = ["\n".join(lines), aligned(rows)]
    if corrected:
        tables[-1] += "\nCER is on the official reference. The corrected one keeps the speech between two tags."
    if sets[headline].keys() & set(GROUPINGS[:-1]):
        tables.append(format_scores(sets[headline], f"{headline} {sets[headline]['search']}", GROUPINGS[:-1]))
    return "\n\n".join(tables)
