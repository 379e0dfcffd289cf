"""Networks. They do no file I/O.

Tensors are (batch, channels, time). `lengths` is (batch,), or None where nothing is padded, as in an export.
In eval mode, padding never changes an item's result.
"""
