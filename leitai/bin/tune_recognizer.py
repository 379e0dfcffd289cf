"""Stage 4: add a language model to a network, tune its searches on dev, and write the model folder."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.config import read_yaml, validated
from leitai.errors import run_main
from leitai.recognition.settings import SearchConfig
from leitai.recognition.stages.assembly import assemble


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--train-config", type=Path, help="whose `search` section applies")
    parser.add_argument("--arpa", type=Path)
    parser.add_argument("--lm-text", type=Path, action="append", default=[])
    parser.add_argument("--encoding", default="utf-8")
    for name in ("network", "manifests", "model"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    source = options.train_config
    config = validated(SearchConfig, read_yaml(source)["search"], source) if source else None
    assemble(options.network, options.manifests, config, options.model, options.arpa, options.lm_text, options.encoding)


if __name__ == "__main__":
    run_main(main)
