"""The programs that `steps/` launches: `python3 -m leitai.bin.NAME --help`."""
