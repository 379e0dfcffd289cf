"""Track 2 of the CCF AATC 2025 challenge."""
