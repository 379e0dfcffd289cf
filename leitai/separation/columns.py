"""What a separation corpus's utterances say of themselves."""

ROLE = "role"
SPEECH, INSTRUMENT = "speech", "instrument"  # what mixtures are made of
MIXTURE, STEM = "mixture", "stem"  # a mixture that the corpus has, and one of its sources

GROUP = "group"  # the talker, the class of instrument, or the scene that a mixture shares with its stems
PLACE = "place"  # of a stem among its scene's, from 1
RECORDED = "recorded"  # set for a mixture whose stems are what loudspeakers played, and do not add up to it
