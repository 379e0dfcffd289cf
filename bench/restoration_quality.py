"""Pretrained denoisers on a recipe's own test pairs, under the scorer that gave its results.

Usage: . ./path.sh; python3 bench/restoration_quality.py --gtcrn ONNX --rnnoise LIBRARY data/<corpus>/pairs_<number>
"""

import tempfile
from pathlib import Path

import soundfile

from bench.restoration_peers import gtcrn, peers_parser, rnnoise
from leitai.audio import AudioSource, read_audio
from leitai.errors import run_main
from leitai.restoration.judging import NO_WHISPER, Judge
from leitai.restoration.reports import format_scores, summarize
from leitai.restoration.stages.held_out import CLEAN_SUFFIX, read_pairs
from leitai.runtime.framing import SAMPLE_RATE
from leitai.runtime.frontend import resample


def main() -> None:
    parser = peers_parser(__doc__)
    parser.add_argument("--set", default="test")
    parser.add_argument("--whisper", default=NO_WHISPER)
    parser.add_argument("pairs", type=Path)
    options = parser.parse_args()
    judge, pairs = Judge(options.whisper), read_pairs(options.pairs)
    for peer, enhance in (("GTCRN", gtcrn(options.gtcrn)), ("RNNoise", rnnoise(options.rnnoise))):
        for name in (options.set, options.set + CLEAN_SUFFIX):
            rows = []
            for pair in (pair for pair in pairs if pair.set == name and pair.name and pair.has_reference):
                audio, rate = read_audio(AudioSource(str(pair.file(options.pairs, "noisy"))))
                with tempfile.NamedTemporaryFile(suffix=".wav") as file:
                    soundfile.write(file.name, enhance(resample(audio[0], rate, SAMPLE_RATE)), SAMPLE_RATE, "FLOAT")
                    row = judge(pair.file(options.pairs, "clean"), Path(file.name))
                rows.append({**row, "name": pair.name, "kinds": pair.kinds})
            print(format_scores(summarize(rows, options.whisper), f"{peer}, {name}"), end="\n\n", flush=True)


if __name__ == "__main__":
    run_main(main)
