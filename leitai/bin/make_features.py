"""Stage 2: store one job's share of the features."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.config import read_yaml
from leitai.data.features import store_features
from leitai.data.manifests import job_cuts
from leitai.errors import run_main
from leitai.models.whisper import WhisperConfig
from leitai.runtime.frontend import Frontend
from leitai.training.pretrained import WhisperExtractor, whisper_parts


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--job", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("settings", type=Path)
    parser.add_argument("manifests", type=Path)
    parser.add_argument("features", type=Path)
    options = parser.parse_args()
    settings = read_yaml(options.settings)
    cuts = job_cuts(options.manifests, None, options.job, options.jobs)
    whisper = (
        WhisperExtractor(whisper_parts(WhisperConfig(**settings["whisper"])).frozen) if "whisper" in settings else None
    )
    count = store_features(
        cuts, Frontend(**settings["frontend"]), settings["waveforms"], options.features, options.job, whisper
    )
    print(f"stored {count} utterances")


if __name__ == "__main__":
    run_main(main)
