"""Check that a feature folder holds every utterance of a manifest folder."""

from pathlib import Path

from leitai.arguments import Parser
from leitai.data.feature_store import FeatureStore
from leitai.data.summary import read_summary
from leitai.errors import run_main


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("manifests", type=Path)
    parser.add_argument("features", type=Path)
    options = parser.parse_args()
    store = FeatureStore(options.features)
    store.check(sum(counts["utterances"] for counts in read_summary(options.manifests)["sets"].values()))
    frames = int(store.items.table["frames"].sum())
    print(f"  {frames:,} frames of {len(store.items):,} utterances, by {store.about['extractor']}")


if __name__ == "__main__":
    run_main(main)
