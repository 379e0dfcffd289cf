"""How the recipes' time and memory grow with a corpus of a release's shape.

Usage: python -m bench.scale [--times 1 10] [--recipes NAME...] SCRATCH
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from bench import shaped_corpora, stand_ins
from bench.processes import in_new_process, peak_megabytes
from leitai.arguments import Parser
from leitai.config import read_yaml
from leitai.diarization.stages.config import SystemConfig, checked
from leitai.errors import UserError, run_main
from leitai.tasks.recognition.config import RecognitionConfig
from leitai.tasks.recognition.tokens import make_tokens
from leitai.training import experiment
from leitai.training.config import FilterbankConfig
from leitai.tree import ROOT


class Recipe(NamedTuple):
    corpus: str
    answers: Callable[[Path, Path], None]
    scorer: str


RECIPES = {
    "iflytek_dialect": Recipe("iflytek", stand_ins.classes, "score_classes"),
    "as70_asr": Recipe("as70", stand_ins.text, "score_text"),
    "as70_sed": Recipe("as70", stand_ins.events, "score_events"),
    "ramc_diarization": Recipe("ramc", stand_ins.turns, "score_turns"),
    "ramc_asr": Recipe("ramc", stand_ins.text, "score_text"),
}
TITLES = ("Recipe", "Items", "Stage 1", "Again", "First step", "Trainer's memory", "Stage 6")


def seconds_of(*command: str | Path) -> float:
    started = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return time.monotonic() - started


def ready_to_train(recipe: str, manifests: Path, exp: Path) -> Path:
    """The demo's network, so that the corpus is all that differs. Returns the folder that it trains from."""
    settings = read_yaml(ROOT / "egs" / recipe / "conf" / "demo.yaml")
    if recipe == "ramc_diarization":
        settings, manifests = checked(SystemConfig, settings, recipe).speaker_network(), manifests / "utterances"
    config = experiment.parse_config(settings, recipe)
    assert isinstance(config, FilterbankConfig)
    experiment.write_config(exp / "config.yaml", config)
    stand_ins.features(manifests, config.frontend, exp / "features")
    if not isinstance(config, RecognitionConfig):
        return manifests
    with mock.patch("builtins.print"):
        make_tokens(config, manifests, exp / "features", exp / "tokens")
    return exp / "tokens"


def first_step(items: Path, exp: Path) -> float:
    """The peak memory up to the end of the first step."""
    with (
        mock.patch("leitai.training.trainer.Trainer._after_step", side_effect=KeyboardInterrupt),
        mock.patch("builtins.print"),
    ):
        try:
            experiment.train(exp / "config.yaml", items, exp / "features", exp / "checkpoints", ngpu=0)
        except KeyboardInterrupt:
            return peak_megabytes()
    raise UserError("the trainer took no step")


def measured(recipe: str, corpus: Path, work: Path) -> list[str]:
    stage_1 = [
        "bash",
        ROOT / "run.sh",
        f"--recipe={recipe}",
        f"--corpus={corpus}",
        f"--work-dir={work}",
        "--stop-stage=1",
    ]
    cells = [f"{seconds_of(*map(str, stage_1)):.1f} s" for _ in range(2)]
    manifests, exp = work / "data" / corpus.name / "manifests", work / "exp" / corpus.name
    items, started = ready_to_train(recipe, manifests, exp), time.monotonic()
    megabytes = in_new_process(first_step, items, exp)
    cells += [f"{time.monotonic() - started:.1f} s", f"{megabytes:,.0f} MB"]
    scored, python = (
        [manifests / ("dialogues" * (recipe == "ramc_diarization")), exp / "decode"],
        [sys.executable, "-Pm"],
    )
    RECIPES[recipe].answers(*scored)
    results, model = exp / "results.json", [exp / "decode"] * (recipe == "as70_sed")
    stage_6 = seconds_of(*python, f"leitai.bin.{RECIPES[recipe].scorer}", *scored, results)
    stage_6 += seconds_of(*python, "leitai.bin.show_results", results)
    stage_6 += seconds_of(*python, "leitai.bin.report", results, *scored, *model, exp / "report.html")
    return [*cells, f"{stage_6:.1f} s"]


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--times", type=float, nargs="+", default=[1, 10], help="sizes, as multiples of the release's")
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("scratch", type=Path, help="a folder that does not exist yet")
    options = parser.parse_args()
    scratch = options.scratch.resolve()
    scratch.mkdir(parents=True)
    print(f"| {' | '.join(TITLES)} |\n{'|---' * len(TITLES)}|")
    for recipe, times in ((recipe, times) for times in options.times for recipe in options.recipes):
        corpus, work = scratch / RECIPES[recipe].corpus, scratch / "work"
        count = shaped_corpora.generate(corpus.name, corpus, times)
        print(f"| `{recipe}` | {count:,} | {' | '.join(measured(recipe, corpus, work))} |")
        for folder in (corpus, work):
            shutil.rmtree(folder)


if __name__ == "__main__":
    run_main(main)
