"""Stage 4 for a WeNet model folder: export it, with int8 calibrated on a corpus's speech."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.manifests import cuts_with_audio, read_cuts
from leitai.errors import run_main
from leitai.recognition import wenet
from leitai.tasks.recognition.export import UTTERANCES_CALIBRATED, write_recognizer

SECONDS_CALIBRATED = 20


def main() -> None:
    parser = Parser(__doc__)
    for name in ("wenet", "manifests", "network"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    model, about = wenet.load(options.wenet)
    cuts = read_cuts(options.manifests, ["train", "dev"]) or read_cuts(options.manifests)
    samples = [
        about.frontend.fbank(
            about.frontend.waveform(audio[:, : SECONDS_CALIBRATED * cut.sampling_rate], cut.sampling_rate)
        )
        for cut, audio in cuts_with_audio(cuts[:: len(cuts) // UTTERANCES_CALIBRATED + 1])
    ]
    name = options.wenet.name
    card = {
        "task": "recognition",
        "description": f"The WeNet model {name}",
        "data": {"name": "unknown", "sets": {}},
        "outside_data": [f"the pretrained model {name}"],
    }
    write_recognizer(model, about, samples, options.network, card)


if __name__ == "__main__":
    run_main(main)
