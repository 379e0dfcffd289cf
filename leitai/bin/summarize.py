"""End a run of several recipes: print one table, and write a page that leads to their reports."""

import itertools
import os
from pathlib import Path
from urllib.parse import quote

from leitai.arguments import Parser
from leitai.comparison import MEASURES, RESULTS_FILE, headline_set, score_at
from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import run_main
from leitai.files import read_json
from leitai.report.overview import trivial
from leitai.report.page import write_page
from leitai.terminal import aligned

TITLES = ["Recipe", "Data", "Set", "Measure", "Score", "95% interval", "Trivial", "which is"]


def cells(exp: Path) -> list[str]:
    results = read_json(exp / RESULTS_FILE, RESULTS_FORMAT_VERSION)
    data, measures = results["data"], MEASURES[results["task"]]
    corpus = "demo" if data["demo"] else Path(data["corpus"]).name
    if not (name := headline_set(results["sets"])):
        return [corpus, "nothing scored"]
    scores = results["sets"][name]
    key = measures.headline(scores)
    system, floor = trivial(results["task"], scores)
    interval = " to ".join(map(measures.shown, measures.interval(scores) or ()))
    score = measures.shown(score_at(scores, key))
    return [corpus, name, measures.titles[key], score, interval, measures.shown(floor), system * (floor is not None)]


def index_file(folder: Path) -> Path:
    """index.html, unless that is somebody else's."""
    names = (folder / f"index{number or ''}.html" for number in itertools.count())
    return next(path for path in names if not path.exists() or b"<footer>leitai " in path.read_bytes())


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("runs", nargs="+", metavar="RECIPE STATUS EXP", help="EXP is empty if it was not scored")
    options = parser.parse_args()
    rows, links, index = [], [], index_file(options.folder)
    for recipe, status, exp in zip(*(options.runs[first::3] for first in range(3)), strict=True):
        found = cells(Path(exp)) if exp else []
        ending = {"0": "", "3": " (items left out)"}.get(status, " (failed)")
        rows.append([recipe + ending, *found, *[""] * (len(TITLES) - 1 - len(found))])
        links.append(exp and quote(os.fsencode(os.path.relpath(Path(exp, "report.html"), options.folder.resolve()))))
    demo = any(row[1] == "demo" for row in rows)
    write_page(index, "index.html", title="leitai", titles=TITLES, rows=rows, links=links, demo=demo)
    print(f"\n{aligned([TITLES, *rows])}\n")
    print("The demos' audio is synthetic, so their figures are not results.\n" * demo + f"Reports: {index}")


if __name__ == "__main__":
    run_main(main)
