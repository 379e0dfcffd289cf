"""The 2018 iFLYTEK dialect identification challenge."""
