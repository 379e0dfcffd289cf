"""Separate every WAV and FLAC file below a folder. Usage: python separate.py INPUTS OUTPUTS

INPUTS/a.wav and INPUTS/a/mixture.wav both give OUTPUTS/a/source1.wav to source4.wav.
"""

import re
import sys
from pathlib import Path

import numpy as np
import soundfile
from engine.errors import UserError, run_main
from engine.runtime.separator import Separator


def main() -> int:
    if len(sys.argv) != 3:
        raise UserError(__doc__)
    inputs, outputs = map(Path, sys.argv[1:])
    files = sorted(file for file in inputs.rglob("[!.]*") if file.suffix.lower() in (".wav", ".flac"))
    if not (files := [file for file in files if not re.fullmatch(r"source-?\d", file.stem)]):
        raise UserError(f"{inputs} holds no WAV or FLAC file")
    separator, failed = Separator(Path(__file__).resolve().parent / "model"), False
    names = [file.parent if file.stem == "mixture" else file.with_suffix("") for file in files]
    for file, name in zip(files, names, strict=True):
        folder = outputs / (name if names.count(name) == 1 else file).relative_to(inputs)
        if (folder / "source1.wav").exists():
            raise UserError(f"{folder / 'source1.wav'} exists. Name an empty folder for the outputs.")
        try:
            audio, rate = soundfile.read(file, dtype="float32", always_2d=True)
        except soundfile.SoundFileError as error:
            print(f"error: {error}", file=sys.stderr)
            failed = True
            continue
        folder.mkdir(parents=True, exist_ok=True)
        for number, samples in enumerate(separator(np.nan_to_num(audio.T, posinf=0, neginf=0), rate), start=1):
            soundfile.write(folder / f"source{number}.wav", samples, rate, "PCM_24")
    return int(failed)


if __name__ == "__main__":
    run_main(main)
