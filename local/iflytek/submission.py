"""Stage 7: `inference.tar`, its Dockerfile and the system description. The archive is tried before it counts."""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

from leitai.arguments import Parser, switch
from leitai.data.manifests import cuts_with_audio, read_cuts
from leitai.data.summary import read_summary
from leitai.errors import UserError, run_main, some_of
from leitai.files import write_text
from leitai.runtime.card import read_card
from leitai.runtime.classifier import Classifier
from leitai.runtime.frontend import Frontend
from local.bundle import bundle_model
from local.iflytek.description import describe

TEMPLATE = Path(__file__).parent / "inference"
REQUIREMENTS = ("numpy", "onnxruntime", "soxr")
JUDGE_AUDIO = Frontend(sample_rate=16000)
FILES_TRIED = 6


def assemble(model: Path, folder: Path) -> None:
    shutil.copytree(TEMPLATE, folder, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "inference.sh").chmod(0o755)
    bundle_model(model, folder, REQUIREMENTS)


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """The judge may run as any user, and has no need of the entrant's login name."""
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def try_archive(archive: Path, model: Path, manifests: Path, scratch: Path) -> None:
    """Unpack it elsewhere, and run it on a few dev clips under neutral names. It must answer as the model does."""
    classifier, cuts, expected = Classifier(model), read_cuts(manifests, ["dev"]), []
    (scratch / "dataset").mkdir(parents=True)
    for index, (cut, audio) in enumerate(cuts_with_audio(cuts[:: max(len(cuts) // FILES_TRIED, 1)][:FILES_TRIED])):
        pcm = (np.clip(JUDGE_AUDIO.waveform(audio, cut.sampling_rate), -1, 1) * 32767).astype("<i2")
        (scratch / "dataset" / f"{index}.pcm").write_bytes(pcm.tobytes())
        scores = classifier.log_posteriors(pcm[None] / np.float32(32768), JUDGE_AUDIO.sample_rate)
        expected.append(f"{index}.pcm\t{classifier.labels[scores.argmax()]}\n")
    subprocess.run(["tar", "-xf", archive.absolute(), "-C", scratch], check=True)
    run = ["bash", scratch / "inference" / "inference.sh", scratch / "dataset", scratch / "result"]
    done = subprocess.run(
        list(map(str, run)), env=os.environ | {"PYTHON": sys.executable}, capture_output=True, text=True
    )
    if done.returncode or (scratch / "result" / "result.txt").read_text(encoding="utf-8") != "".join(expected):
        raise UserError(f"the unpacked submission does not answer as {model} does.\n{done.stderr}")


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--allow-outside-data", type=switch, default=False)
    for name in ("manifests", "model", "train_answers", "results", "submission"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()

    outside = read_card(options.model)["outside_data"]
    if outside and read_summary(options.manifests)["layout"] == "iflytek" and not options.allow_outside_data:
        raise UserError(
            f"the challenge allows only its own data, and this model used {some_of(outside)}. "
            "Train without it, or pass --allow-outside-data."
        )
    options.submission.mkdir(parents=True, exist_ok=True)
    archive = options.submission / "inference.tar"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "inference")
        assemble(options.model, folder)
        description = describe(options.manifests, options.model, options.train_answers, options.results)
        write_text(folder / "system_description.md", description)
        with tarfile.open(archive, "w") as tar:
            tar.add(folder, "inference", filter=without_owner)
        for name in ("Dockerfile", "requirements.txt", "system_description.md"):
            shutil.copy(folder / name, options.submission)
        try_archive(archive, options.model, options.manifests, Path(scratch, "trial"))


if __name__ == "__main__":
    run_main(main)
