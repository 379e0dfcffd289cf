"""Data for diarization: conversations with their references, and dialogues simulated from single voices."""
