"""Audio to RTTM with convolutions that windows share, against embedding each window on its own.

Usage: . ./path.sh; OMP_NUM_THREADS=1 python3 bench/diarization_speed.py MODEL AUDIO...

The peer is the same network, from the same model folder, run on one window after another as for a WeSpeaker model.
Both paths include decoding, filterbanks, speech detection and clustering.
"""

import time
from dataclasses import replace
from pathlib import Path

from leitai.arguments import Parser
from leitai.audio import AudioSource, inspect_audio
from leitai.diarization.diarizer import Diarizer
from leitai.diarization.embedders import WindowEmbedder
from leitai.diarization.recording import EMBEDDING_FOLDER
from leitai.metrics.diarization import diarization_scores
from leitai.terminal import aligned

BASELINE_WINDOWS = {"window": 1.44, "window_step": 0.24, "shortest_pause": 0.03, "padding": 0.2}


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("audio", nargs="+")
    options = parser.parse_args()
    sources = [AudioSource(file) for file in options.audio]
    hours = sum(inspect_audio(source).seconds for source in sources) / 3600
    diarizer = Diarizer(options.model)
    (shared,), tuned = diarizer.networks, diarizer.card["settings"]
    card = {**shared.embedder.card, "normalize": None}  # the whole graph normalises
    alone = replace(shared, embedder=WindowEmbedder(options.model / EMBEDDING_FOLDER, 1, card))

    cases = {
        "short_phrase": ("short_phrase", tuned["short_phrase"]),
        "vbx, the baseline's windows": ("vbx", tuned["vbx"] | BASELINE_WINDOWS),
    }
    rows = [["method", "shared", "each alone", "ratio", "DER between them"]]
    for title, (method, settings) in cases.items():
        diarizer.card["settings"] = {method: settings}
        seconds, answers = [], []
        for networks in (shared, alone):
            diarizer.networks, started = [networks], time.process_time()
            answers.append({source.location: diarizer(source, [method])[method] for source in sources})
            seconds.append((time.process_time() - started) / hours)
        figures = [*seconds, seconds[1] / seconds[0], diarization_scores(answers[0], answers[1])["der"]]
        rows.append([title, *(f"{figure:.1f}" for figure in figures)])
    print(f"{shared.embedder.card['description']}, {60 * hours:.1f} minutes. CPU seconds for an hour of audio:")
    print(aligned(rows))


if __name__ == "__main__":
    main()
