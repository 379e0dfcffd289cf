"""Clustering against BUTSpeechFIT/VBx, on its example meeting repeated with noise to half an hour.

Usage: . ./path.sh; python3 bench/clustering.py --vbx DIR --python ITS_PYTHON --meeting DIR

The meeting's folder holds that example as arrays: `xvectors` in ES2005a_input.npz, and in model.npz the back end of
ResNet101_16kHz, under the names in MODEL_KEYS.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.processes import measure
from leitai.arguments import Parser
from leitai.clustering.backend import Backend
from leitai.clustering.vb_hmm import VbSettings
from leitai.clustering.vbx import THRESHOLD_BIAS, as_segments, label_windows
from leitai.data.rttm import read_rttm, write_rttm
from leitai.files import write_lines

MODEL_KEYS = ("mean1", "lda", "mean2", "plda_mean", "plda_transform", "plda_psi")
NOISE = 0.01
SETTINGS = VbSettings()


def long_meeting(meeting: Path, count: int) -> tuple[np.ndarray, np.ndarray, Backend]:
    """The noise is even after the LDA. Even before it, it would be amplified until the speakers vanish."""
    model = np.load(meeting / "model.npz")
    backend = Backend(*(model[key] for key in MODEL_KEYS))
    centred = np.resize(np.load(meeting / "ES2005a_input.npz")["xvectors"] - backend.embedding_mean, (count, 256))
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    projected = np.linalg.norm(centred @ backend.lda - lengths * backend.lda_mean, axis=1, keepdims=True)
    noise = np.random.default_rng(0).normal(0, NOISE, (count, len(backend.lda_mean))) * projected
    embeddings = backend.embedding_mean + centred + noise @ np.linalg.pinv(backend.lda)
    return embeddings.astype(np.float32), (0.24 * np.arange(count)[:, None] + [0, 1.44]).round(2), backend


def peer_command(vbx: Path, embeddings: np.ndarray, windows: np.ndarray, folder: Path) -> list[str]:
    header = b" \0BFV \4" + embeddings.shape[1].to_bytes(4, "little")
    (folder / "ark").write_bytes(b"".join(b"a_%d" % i + header + row.tobytes() for i, row in enumerate(embeddings)))
    write_lines(folder / "segments", (f"a_{i} a {start} {end}" for i, (start, end) in enumerate(windows)))
    model = vbx / "VBx" / "models" / "ResNet101_16kHz"
    options = {
        "init": "AHC+VB",
        "out-rttm-dir": folder,
        "xvec-ark-file": folder / "ark",
        "segments-file": folder / "segments",
        "xvec-transform": model / "transform.h5",
        "plda-file": model / "plda",
        "threshold": THRESHOLD_BIAS,
        "lda-dim": 128,
        "Fa": SETTINGS.acoustic_scale,
        "Fb": SETTINGS.speaker_regularization,
        "loopP": SETTINGS.loop_probability,
    }
    return [str(vbx / "VBx" / "vbhmm.py"), *(f"--{name}={value}" for name, value in options.items())]


def partition(rttm: Path) -> list[tuple[float, float, int]]:
    numbers: dict[str, int] = {}
    segments = read_rttm(rttm)["a"]
    return [(round(start, 3), round(end, 3), numbers.setdefault(name, len(numbers))) for start, end, name in segments]


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--meeting", type=Path, required=True)
    parser.add_argument("--windows", type=int, default=7500)
    parser.add_argument("--vbx", type=Path, help="a checkout of BUTSpeechFIT/VBx; without it, leitai runs alone")
    parser.add_argument("--python", default="python3", help="an interpreter that has its dependencies")
    parser.add_argument("--cluster-into", type=Path, help="write leitai's RTTM and stop, as the measured process does")
    options = parser.parse_args()

    embeddings, windows, backend = long_meeting(options.meeting, options.windows)
    if options.cluster_into:
        write_rttm(options.cluster_into, {"a": as_segments(windows, label_windows(embeddings, backend, SETTINGS))})
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours = measure([sys.executable, *sys.argv, "--cluster-into", folder / "ours.rttm"])
        print(f"{options.windows} windows\n\n| Tool | CPU seconds | Peak MB |\n|---|---|---|")
        print(f"| leitai | {ours.cpu_seconds:.2f} | {ours.megabytes:.0f} |")
        if options.vbx:
            theirs = measure([options.python, *peer_command(options.vbx, embeddings, windows, folder)])
            same = partition(folder / "ours.rttm") == partition(folder / "a.rttm")
            print(f"| VBx | {theirs.cpu_seconds:.2f} | {theirs.megabytes:.0f} |\n")
            print(f"leitai is {theirs.cpu_seconds / ours.cpu_seconds:.0f} times as fast. Equal segments: {same}.")


if __name__ == "__main__":
    main()
