"""The CCF AATC 2025 challenge."""
