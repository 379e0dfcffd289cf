"""Networks. They do no file I/O.

Convolutional networks take (batch, channels, time), and those with attention (batch, time, channels). `lengths` is
(batch,), or None where nothing is padded, as in an export. In eval mode, padding never changes an item's result.
"""
