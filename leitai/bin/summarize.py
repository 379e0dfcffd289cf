"""End a run of several recipes: print one table, and write a page that leads to their reports."""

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
    key = next((key for key in measures.titles if score_at(scores, key) is not None), next(iter(measures.titles)))
    system, floor = trivial(results["task"], scores)
    interval = " to ".join(map(measures.shown, measures.interval(scores) or ()))
    score = measures.shown(score_at(scores, key))
    return [corpus, name, measures.titles[key], score, interval, measures.shown(floor), system * (floor is not None)]


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("runs", nargs="+", metavar="RECIPE EXP", help="EXP is empty for a recipe that failed")
    options = parser.parse_args()
    rows, links = [], []
    for recipe, exp in zip(options.runs[::2], options.runs[1::2], strict=True):
        found = cells(Path(exp)) if exp else ["failed"]
        rows.append([recipe, *found, *[""] * (len(TITLES) - 1 - len(found))])
        links.append(exp and quote(os.fsencode(os.path.relpath(Path(exp, "report.html"), options.index.parent))))
    demo = any(row[1] == "demo" for row in rows)
    write_page(options.index, "index.html", title="leitai", titles=TITLES, rows=rows, links=links, demo=demo)
    print(f"\n{aligned([TITLES, *rows])}\n")
    print("The demos' audio is synthetic, so their figures are not results.\n" * demo + f"Reports: {options.index}")


if __name__ == "__main__":
    run_main(main)
