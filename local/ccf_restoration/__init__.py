"""Track 1 of the CCF AATC 2025 challenge."""
