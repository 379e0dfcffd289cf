"""Stage 2: store one job's share of the features."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.config import read_yaml
from leitai.data.features import store_features
from leitai.data.manifests import read_cuts, share_of_job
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
    cuts = share_of_job(read_cuts(options.manifests), options.job, options.jobs)
    whisper = (
        WhisperExtractor(whisper_parts(WhisperConfig(**settings["whisper"])).frozen) if "whisper" in settings else None
    )
    store_features(
        cuts, Frontend(**settings["frontend"]), settings["waveforms"], options.features, options.job, whisper
    )
    print(f"stored {len(cuts)} utterances")


if __name__ == "__main__":
    run_main(main)
