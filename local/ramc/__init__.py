"""MagicData-RAMC (OpenSLR 123) and the ISCSLP 2022 challenge on it."""
