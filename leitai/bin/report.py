"""Stage 6: write report.html, from the results and from the folders that the task's module of leitai.report takes."""

import importlib
from pathlib import Path

from leitai.arguments import Parser, switch
from leitai.bin.show_results import formatted
from leitai.comparison import MEASURES, headline_set
from leitai.data.summary import RESULTS_FORMAT_VERSION
from leitai.errors import run_main
from leitai.files import read_json
from leitai.report import overview
from leitai.report.page import write_page


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--audio", type=switch, default=True)
    parser.add_argument("--published", type=Path, help="the recipe's RESULTS.md")
    parser.add_argument("--official", default="", help="the layout of the corpus that its published figures are for")
    parser.add_argument("results", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("report", type=Path)
    options = parser.parse_args()
    results, exp = read_json(options.results, RESULTS_FORMAT_VERSION), options.results.parent
    task, name = results["task"], headline_set(results["sets"])
    errors = importlib.import_module(f"leitai.report.{task}").errors(results, name, *options.folders) if name else {}
    write_page(
        options.report,
        f"{task}.html",
        title=exp.name,
        results=results,
        name=name,
        audio=options.audio,
        scores=overview.score_table(results),
        measures=MEASURES[task],
        headline=overview.headline(task, results["sets"][name]) if name else None,
        outside=overview.without_folders(", ".join(results["outside_data"]), results),
        published=overview.published(options.published),
        comparability=overview.comparability(results, options.official),
        training=overview.training_charts(exp),
        tables=overview.without_folders(formatted(results), results),
        **errors,
    )


if __name__ == "__main__":
    run_main(main)
