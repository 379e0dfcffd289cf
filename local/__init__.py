"""What is particular to a corpus: its layout, its demo and its submission."""
