"""Error rates and alignments, for people to read."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from leitai.metrics.cer import Edits, counts
from leitai.terminal import aligned

GROUPINGS = ("by_severity", "by_scenario", "by_severity_and_scenario", "by_speaker")
MOST_GROUPS_SHOWN, CONFUSIONS_SHOWN, TOKENS_A_LINE = 30, 20, 30


def count_cells(found: dict[str, Any]) -> list[str]:
    rate = f"{found['cer']:.2f}" if found["n"] else "-"
    return [rate, *(str(found[name]) for name in "nsdi")]


def interval_text(bounds: list[float] | None) -> str:
    return f"{bounds[0]:.2f} to {bounds[1]:.2f}" if bounds else "-"


def format_scores(found: dict[str, Any], title: str = "all", groupings: tuple[str, ...] = GROUPINGS) -> str:
    rows = [["", "CER", "N", "S", "D", "I"], [title, *count_cells(found)]]
    for grouping in groupings:
        if len(groups := found.get(grouping, {})) <= MOST_GROUPS_SHOWN:
            rows += [[f"  {name}", *count_cells(own)] for name, own in groups.items()]
    interval = f"\n95% interval: {interval_text(found['interval'])}, by resampling {found['resampled']}."
    return aligned(rows) + interval * bool(found["interval"])


def format_comparison(compared: dict[str, Any], name: object) -> str:
    verdict = "unlikely to be chance" if compared["p_value"] < 0.05 else "within chance"
    return (
        f"{name}: CER {compared['cer']:.2f}, a difference of {compared['difference']:+.2f} "
        f"(95% interval {interval_text(compared['difference_interval'])}).\n"
        f"Paired over {compared['resampled']}, p = {compared['p_value']:.3g}: {verdict}."
    )


def error_lines(edits: Mapping[str, Edits]) -> Iterator[str]:
    """The commonest errors, then each utterance that has one. A * stands where there was nothing."""
    confusions = Counter(pair for own in edits.values() for pair in own if pair[0] != pair[1])
    yield "Commonest errors (said -> heard):"
    yield from (
        f"{count:7}  {said or '*'} -> {heard or '*'}"
        for (said, heard), count in confusions.most_common(CONFUSIONS_SHOWN)
    )
    for utt, own in edits.items():
        n, s, d, i = counts(own)
        if s + d + i:
            yield from ("", f"{utt}  N={n} S={s} D={d} I={i}")
            for part in (own[first : first + TOKENS_A_LINE] for first in range(0, len(own), TOKENS_A_LINE)):
                kinds = ["" if a == b else "D" if b is None else "I" if a is None else "S" for a, b in part]
                said, heard = ([pair[side] or "*" for pair in part] for side in (0, 1))
                yield aligned([["said", *said], ["heard", *heard], ["", *kinds]], gap=1)
