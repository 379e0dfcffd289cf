"""The columns of an utterance in a restoration corpus."""

KIND = "degradation"  # only a degraded utterance has one
CLEAN = "degradation_of"  # the id of its clean utterance, unless it is only to be restored
CORPUS = "corpus"  # its corpus's number
