"""The library behind the leitai recipes. It knows no corpus: what it needs arrives in lhotse manifests."""

__version__ = "0.1.0"
