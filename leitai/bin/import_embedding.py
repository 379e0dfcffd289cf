"""Stage 4: take a WeSpeaker or 3D-Speaker ONNX model as the speaker network."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.diarization.stages.importing import import_embedding
from leitai.errors import run_main


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("onnx", type=Path)
    parser.add_argument("model", type=Path)
    options = parser.parse_args()
    import_embedding(options.onnx, options.model)


if __name__ == "__main__":
    run_main(main)
