"""Restore every WAV, FLAC and MP3 file of a folder, to mono at 44.1 kHz. Usage: python restore.py INPUTS OUTPUTS"""

import sys
from pathlib import Path

import numpy as np
import soundfile
from engine.errors import UserError, run_main
from engine.runtime.framing import SAMPLE_RATE
from engine.runtime.frontend import resample
from engine.runtime.restorer import Restorer


def main() -> int:
    if len(sys.argv) != 3:
        raise UserError(__doc__)
    inputs, outputs = map(Path, sys.argv[1:])
    files = sorted(file for file in inputs.glob("[!.]*") if file.suffix.lower() in (".wav", ".flac", ".mp3"))
    if not files:
        raise UserError(f"{inputs} holds no WAV, FLAC or MP3 file")
    if taken := [outputs / file.name for file in files if (outputs / file.name).exists()]:
        raise UserError(f"{taken[0]} exists. Name an empty folder for the outputs.")
    outputs.mkdir(parents=True, exist_ok=True)
    restorer, failed = Restorer(Path(__file__).resolve().parent / "model"), False
    for file in files:
        try:
            audio, rate = soundfile.read(file, dtype="float32", always_2d=True)
        except soundfile.SoundFileError as error:
            print(f"error: {error}", file=sys.stderr)
            failed = True
            continue
        samples = resample(np.nan_to_num(audio, posinf=0, neginf=0).mean(axis=1), rate, SAMPLE_RATE)
        soundfile.write(outputs / file.name, restorer(samples[None], SAMPLE_RATE)[0], SAMPLE_RATE)
    return int(failed)


if __name__ == "__main__":
    run_main(main)
