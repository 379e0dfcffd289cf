"""From a corpus to validated lhotse manifests, and from those to stored features."""
