import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from leitai.config import merged
from leitai.data.features import store_features
from leitai.data.manifests import read_cuts
from leitai.training import experiment
from tests.helpers import ROOT, TINY_SYSTEM, beep_corpus, prepared, run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a fixture share a process, so that it is made once."""
    with_demos = {item.path for item in items if "demos" in item.fixturenames}
    for item in items:
        item.add_marker(pytest.mark.xdist_group("demos" if item.path in with_demos else item.path.stem))


@pytest.fixture
def corpus(tmp_path):
    """A table corpus that the test may spoil."""
    folder = tmp_path / "corpus"
    return SimpleNamespace(folder=folder, table=folder / "index.tsv", rows=beep_corpus(folder))


class Lab:
    """Stages 1 to 4 of the beep corpus, without the shell."""

    def __init__(self, folder):
        self.corpus = folder / "corpus"
        beep_corpus(self.corpus)
        self.manifests, self.features = prepared(self.corpus, folder / "manifests"), folder / "features"
        store_features(read_cuts(self.manifests), self.config().frontend, True, self.features, job=1)

    def config(self, **changes):
        return experiment.parse_config(merged(yaml.safe_load(TINY_SYSTEM), changes), "test")

    def task(self, **changes):
        return experiment.build_task(self.config(**changes), self.manifests, self.features)

    def train(self, exp, **changes):
        experiment.write_config(exp / "config.yaml", self.config(**changes))
        experiment.train(exp / "config.yaml", self.manifests, self.features, exp / "checkpoints", ngpu=0)
        return exp / "checkpoints"

    def model(self, exp, **changes):
        experiment.finalize(self.manifests, self.features, self.train(exp, **changes), exp / "model")
        return exp / "model"


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="session")
def model(lab, tmp_path_factory):
    return lab.model(tmp_path_factory.mktemp("exp"))


@pytest.fixture(scope="session")
def demos(tmp_path_factory):
    """A bare run.sh, and what each recipe's demo left and printed."""
    work = tmp_path_factory.mktemp("demo") / "my 工作 $JOB"
    for name in ("utils", "local", "leitai"):  # a user's own modules, in the directory that they run from
        (work.parent / f"{name}.py").write_text("raise RuntimeError")
    done = run("bash", ROOT / "run.sh", "--work-dir", work, cwd=work.parent)
    found = {}
    for name, corpus, exp, printed in re.findall(
        r"^Recipe (\w+): (.*?) -> (.*?)\n(.*?)(?=^Recipe \w+:|\Z)", done.stdout, re.M | re.S
    ):
        first = SimpleNamespace(stdout=printed, output=printed + done.stderr)
        found[name] = SimpleNamespace(work=work, corpus=Path(corpus), exp=Path(exp), first=first)
    return found


@pytest.fixture(scope="module")
def browse():
    """Opens a file in Chromium. The page's `faults` are its errors, and whatever it tried to fetch."""
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])

        def opened(path):
            page, faults = browser.new_page(offline=True), []
            page.on("pageerror", faults.append)
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on(
                "request",
                lambda asked: (
                    asked.is_navigation_request() or asked.url.startswith("data:") or faults.append(asked.url)
                ),
            )
            page.goto(path.as_uri())
            return page, faults

        yield opened
