"""What was said above what was heard, by severity."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from leitai.data.listings import places_of
from leitai.metrics.cer import aligned_texts, counts
from leitai.recognition.stages.transcripts import stream_transcripts
from leitai.recognition.text_files import read_hypotheses
from leitai.report.charts import spread
from leitai.report.media import Sound

UTTERANCES_SHOWN, CONFUSIONS_SHOWN, MOST_TOKENS_SHOWN = 12, 15, 400


def errors(results: dict[str, Any], name: str, manifests: Path, decoded: Path) -> dict[str, Any]:
    scores = results["sets"][name]
    own = {t.utt: t for t in stream_transcripts(manifests) if t.split == name}
    said = {utt: t.references.get(scores["reference"], t.text) for utt, t in own.items() if t.references}
    edits = aligned_texts(said, read_hypotheses(decoded / name / f"{scores['search']}.txt", ids=own))
    rates = {utt: 100 * (s + d + i) / max(n, 1) for utt, each in edits.items() for n, s, d, i in [counts(each)]}
    members = defaultdict(list)
    for utt in sorted(filter(rates.get, rates), key=lambda utt: -rates[utt]):
        members[own[utt].groups.get("severity", "")].append(utt)
    shown = {group: spread(utts, max(UTTERANCES_SHOWN // len(members), 2)) for group, utts in sorted(members.items())}
    places = places_of(manifests, name, {utt for utts in shown.values() for utt in utts})
    sounds = {utt: Sound.of_cut(place) for utt, place in places.items()}
    confusions = Counter(pair for each in edits.values() for pair in each if pair[0] != pair[1])
    return {
        "confusions": confusions.most_common(CONFUSIONS_SHOWN),
        "right": len(rates) - sum(map(len, members.values())),
        "severities": scores.get("by_severity", {}),
        "groups": {
            group: [(utt, rates[utt], edits[utt][:MOST_TOKENS_SHOWN], sounds.get(utt)) for utt in utts]
            for group, utts in shown.items()
        },
    }
