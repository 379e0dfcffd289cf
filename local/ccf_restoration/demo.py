"""Write a small synthetic corpus in the layout of the restoration release."""

from pathlib import Path

import numpy as np
import soundfile

from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.files import write_jsonl
from leitai.restoration.simulator import Simulator, SimulatorConfig
from leitai.runtime.framing import SAMPLE_RATE
from leitai.runtime.frontend import resample
from local.espeak import WORDS, Synthesizer, Voice

SETS = {"train_v1": (40, ("m1", "f1", "m2", "f2", "m3")), "dev_v1": (8, ("f3", "m4"))}
# The release's enhancers write at rates of their own.
OTHER_VERSIONS = (("encoded", "coded", SAMPLE_RATE), ("generated/subtraction", "processed", 16000))


def write_demo(root: Path) -> None:
    synthesizer, rng = Synthesizer(), np.random.default_rng(0)
    simulator = Simulator(SimulatorConfig(noise=1.0, reverb=0.25, snr_db=(5, 20)))

    def write(path: Path, samples: np.ndarray, rate: int = SAMPLE_RATE) -> str:
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, resample(samples, SAMPLE_RATE, rate), rate)
        return path.relative_to(root).as_posix()

    for name, (count, variants) in SETS.items():
        rows = []
        for number in range(count):
            voice = Voice(variants[number % len(variants)], int(rng.integers(35, 65)), int(rng.integers(175, 205)))
            speech = synthesizer.speak("，".join(rng.choice(WORDS, 3)), "cmn", voice, SAMPLE_RATE)
            folder, file = root / name, f"{number + 1:04}.wav"
            noisy = simulator(speech, rng, "chain")
            row = {
                "clean": write(folder / "clean" / file, noisy.target),
                "noisy": write(folder / "noisy" / file, noisy.degraded),
            }
            others = [
                write(folder / version / file, simulator(noisy.target, rng, family).degraded, rate)
                for version, family, rate in OTHER_VERSIONS
                if name == "train_v1" and number % 2
            ]
            rows.append({**row, "other_distortion": others})
        if name == "train_v1":
            write_jsonl(root / name / f"{name}.jsonl", rows)


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("root", type=Path)
    write_demo(parser.parse_args().root)


if __name__ == "__main__":
    run_main(main)
