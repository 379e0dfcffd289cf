"""The `leitai` command. Each subcommand imports what it needs when it runs, so that all of them start fast."""

import argparse
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from leitai import __version__
from leitai.arguments import Parser
from leitai.errors import UserError, run_main
from leitai.tree import IS_INSTALLED, ROOT


def run_recipe(arguments: list[str]) -> NoReturn:
    # The scripts call python3, which has to be this Python even where its environment is not activated.
    path = os.pathsep.join([str(Path(sys.executable).parent)] * IS_INSTALLED + os.get_exec_path())
    os.execvpe("bash", ["bash", str(ROOT / "run.sh"), *arguments], os.environ | {"PATH": path})


def copy(options: argparse.Namespace) -> int:
    from leitai.commands.copy_recipe import copy_recipe

    return copy_recipe(options.recipe, options.folder)


def listen(options: argparse.Namespace) -> int:
    from leitai.commands.listen import make_test

    return make_test(options)


def mos(options: argparse.Namespace) -> int:
    from leitai.commands.mos import mean_opinions

    return mean_opinions(options)


def apply(options: argparse.Namespace) -> int:
    from leitai.commands.apply import apply_model

    return apply_model(options)


def compare(options: argparse.Namespace) -> int:
    from leitai.commands.compare import compare_experiments

    return compare_experiments(options)


def doctor(options: argparse.Namespace) -> int:
    from leitai.commands.doctor import doctor

    return doctor(options)


def accuracy(options: argparse.Namespace) -> int:
    from leitai.commands.score_accuracy import score_accuracy

    return score_accuracy(options.ref, options.hyp, options.label, options.scores, options.encoding, options.json)


def diarization(options: argparse.Namespace) -> int:
    from leitai.commands.score_diarization import score_diarization

    return score_diarization(
        options.ref, options.hyp, options.uem, options.collar, options.ignore_overlap, options.encoding, options.json
    )


def cer(options: argparse.Namespace) -> int:
    from leitai.commands.score_cer import score_cer

    return score_cer(options)


def f1(options: argparse.Namespace) -> int:
    from leitai.commands.score_f1 import score_f1

    return score_f1(options)


def restoration(options: argparse.Namespace) -> int:
    from leitai.commands.score_restoration import score_restoration

    return score_restoration(options)


def sisdr(options: argparse.Namespace) -> int:
    from leitai.commands.score_separation import score_separation

    return score_separation(options)


def add_metrics(scoring: argparse.ArgumentParser) -> None:
    metrics = scoring.add_subparsers(required=True)

    def add(name: str, about: str, files: str) -> argparse.ArgumentParser:
        metric: argparse.ArgumentParser = metrics.add_parser(name, help=about)
        metric.add_argument("ref", type=Path, metavar="REF", help=f"the references: {files}")
        metric.add_argument("hyp", type=Path, metavar="HYP", help="the hypotheses, in the same form")
        metric.add_argument("--encoding", default="utf-8")
        metric.add_argument("--json", action="store_true", help="print one JSON object")
        return metric

    labels = add("accuracy", "of labels", "lines of an id and a label, or a table")
    labels.add_argument("--label", default="label", help="the column to score, in a table that has several")
    labels.add_argument("--scores", type=Path, help="a scores.tsv of log-posteriors, for Cavg and EER")
    labels.set_defaults(command=accuracy)

    text = add("cer", "of recognised text", "lines of an id and its text, or a table with 'utt' and 'text'")
    text.add_argument("--compare", type=Path, metavar="HYP2", help="test whether another system differs")
    text.add_argument("--errors", type=Path, metavar="FILE", help="write each utterance's alignment here")
    text.set_defaults(command=cer)
    events = add("f1", "of stuttering events", "lines of an id and five labels, or a table with p, b, r, wr and i")
    events.set_defaults(command=f1)
    for each in (text, events):
        each.add_argument(
            "--groups", type=Path, help="a table of each utt's speaker, severity and scenario, or a utt2spk"
        )
        each.add_argument(
            "--split", help="whose severities apply to AS-70's ids: challenge, paper or a level_split.json"
        )

    speech = add("restoration", "of restored speech: PESQ, ESTOI, DNSMOS and WAcc", "a folder of clean audio")
    speech.add_argument("--whisper", default="large", help="for WAcc: tiny to large, a folder, or none [large]")
    speech.add_argument("--groups", type=Path, help="a table of each 'file' and its 'kind' of distortion")
    speech.set_defaults(command=restoration)

    sources = add("sisdr", "of separated sources: SI-SDR and SDR", "a folder of <mixture>/source<k>.wav")
    sources.add_argument("--groups", type=Path, help="a table of each source's 'file' and 'kind' [REF/kinds.tsv]")
    sources.set_defaults(command=sisdr)

    for name, about in (("cder", "of speakers' turns, with DER beside it"), ("der", "the same as cder")):
        turns = add(name, about, "an RTTM file, or a folder of them")
        turns.add_argument("--collar", type=float, default=0.0, help="seconds unscored either side of a boundary [0]")
        turns.add_argument("--ignore-overlap", action="store_true", help="leave overlapped speech out of DER")
        turns.add_argument("--uem", type=Path, help="the times that DER and JER score")
        turns.set_defaults(command=diarization)


def add_listening(add: Callable[..., argparse.ArgumentParser]) -> None:
    listening = add("listen", help="make a blind listening test of several systems' audio")
    listening.add_argument("systems", nargs="+", metavar="[NAME=]FOLDER", help="with files of the same names in each")
    listening.add_argument("--out", type=Path, metavar="DIR", required=True, help="for the page and its key")
    listening.add_argument("--items", type=int, default=20, help="files or mixtures to take from each system [20]")
    listening.add_argument("--seed", type=int, default=0, help="of the choice of items [0]")
    listening.set_defaults(command=listen)

    rating = add("mos", help="turn a listening test's ratings into mean opinion scores")
    rating.add_argument("test", type=Path, metavar="DIR", help="the --out of leitai listen")
    rating.add_argument(
        "ratings", type=Path, nargs="*", metavar="RATINGS", help="saved files, or folders of them [DIR]"
    )
    rating.add_argument("--json", action="store_true", help="print one JSON object")
    rating.set_defaults(command=mos)


def make_parser() -> Parser:
    parser = Parser("Recipes that take a speech challenge's corpus to its official score.", prog="leitai")
    parser.add_argument("--version", action="version", version=f"leitai {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run a recipe; takes the options of run.sh")
    copying = commands.add_parser("copy", help="copy a recipe to a folder of your own")
    copying.add_argument("recipe", metavar="RECIPE")
    copying.add_argument("folder", type=Path, metavar="DIR")
    copying.set_defaults(command=copy)

    applying = commands.add_parser("apply", help="run a trained model on files or folders")
    applying.add_argument("model", type=Path, metavar="MODEL", help="a model folder, such as exp/<tag>/model")
    applying.add_argument(
        "audio", type=Path, nargs="+", metavar="AUDIO", help="files or folders; for restoration, - filters PCM"
    )
    applying.add_argument("--out", type=Path, metavar="DIR", help="also write the answers into this folder")
    applying.add_argument("--json", action="store_true", help="print one JSON object a line, for each file")
    applying.add_argument("--pcm-format", help="ENCODING,RATE,CHANNELS of .pcm and .raw files [s16le,16000,1]")
    applying.add_argument("--speakers", help="for diarization: a count such as 2, a range such as 2-5, or free")
    applying.add_argument("--method", help="for diarization: another of the model's methods, such as vbx")
    applying.add_argument("--search", help="for recognition: such as ctc_greedy or attention_rescoring+lm+chunk16")
    applying.add_argument(
        "--hotwords", type=Path, metavar="FILE", help="for recognition: phrases to favour, one a line"
    )
    applying.add_argument("--align", action="store_true", help="for recognition: time the .txt beside each audio file")
    applying.add_argument("--strength", type=float, help="for restoration: from 0, the input, to 1 [1]")
    applying.add_argument("--rate", type=int, help="for restoration: the output's sample rate [the input's]")
    applying.add_argument("--encoding", default="utf-8", help="of those text files")
    applying.set_defaults(command=apply)

    add_metrics(commands.add_parser("score", help="score hypotheses against references"))

    comparing = commands.add_parser("compare", help="set experiments side by side in one table")
    comparing.add_argument(
        "experiments", type=Path, nargs="+", metavar="EXP", help="folders such as exp/<tag>, or a folder of them"
    )
    comparing.add_argument("--set", help="the scored set, such as dev [cv, or else test, or else dev]")
    comparing.add_argument("--markdown", action="store_true", help="print the table as Markdown")
    comparing.add_argument("--into", type=Path, metavar="FILE", help="also write it into a file such as RESULTS.md")
    comparing.add_argument("--table", metavar="NAME", help="which of that file's tables to write [the set's name]")
    comparing.add_argument("--json", action="store_true", help="print one JSON object")
    comparing.set_defaults(command=compare)

    add_listening(commands.add_parser)

    checking = commands.add_parser("doctor", help="check packages, GPUs, disks and corpora before a long run")
    checking.add_argument("--recipe", help="check only this recipe's corpus")
    checking.add_argument("--corpus", type=Path, help="in place of the one in conf/db.sh")
    checking.add_argument("--work-dir", type=Path, metavar="DIR", help="where the run will write")
    checking.add_argument("--pcm-format", help="ENCODING,RATE,CHANNELS of .pcm and .raw files [s16le,16000,1]")
    checking.set_defaults(command=doctor)
    return parser


def dispatch() -> int:
    if sys.argv[1:2] == ["run"]:
        run_recipe(sys.argv[2:])
    options = make_parser().parse_args(sys.argv[1:])
    try:
        return int(options.command(options))
    except ModuleNotFoundError as error:
        cure = (
            "Install leitai again, with its dependencies" if IS_INSTALLED else "Run utils/setup.sh in leitai's folder"
        )
        raise UserError(f"{error.name} is not installed. {cure}.") from None


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale, as the files that it reads and writes
    run_main(dispatch)
