"""The READMEs' commands are run as they stand, and the manual's links lead somewhere."""

import re
import shutil
import sys

import pytest

from tests.helpers import ROOT, beep_corpus, run, write_table

# These are run by the `demos` fixture, by whoever reads this, and by test_package.py.
RUN_ELSEWHERE = ["bash run.sh", "bash tests/run.sh", "pip install ."]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("egs/*/*.md")])


def code(name, language):
    blocks = re.findall(f"```{language}\n(.*?)```", (ROOT / name).read_text(encoding="utf-8"), re.DOTALL)
    return [line.partition("#")[0].strip() for block in blocks for line in block.splitlines()]


@pytest.mark.parametrize("language", ["bash", "python"])
def test_both_readmes_have_the_same_commands(language):
    assert code("README.zh.md", language) == code("README.md", language) != []


def test_its_commands_run_in_a_copy_of_the_checkout(tmp_path):
    clone = tmp_path / "leitai"
    left_out = (".*", "tests", "docs", "exp", "demo", "__pycache__")
    shutil.copytree(
        ROOT,
        clone,
        ignore=lambda folder, names: [
            *shutil.ignore_patterns(*left_out)(folder, names),
            *["data"] * ("run.sh" in names),
        ],
    )
    for name in (".venv", ".deps"):
        (clone / name).symlink_to(ROOT / name) if (ROOT / name).exists() else None
    rows = beep_corpus(tmp_path / "beeps")
    shutil.move(tmp_path / "beeps" / "audio", clone / "recordings")
    shutil.copy(clone / "recordings" / "low0-0.wav", clone / "call.wav")
    table = [
        {"file": row["file"].replace("audio", "recordings"), "speaker": row["speaker"], "gender": row["label"]}
        for row in rows
    ]
    write_table(clone / "calls.csv", table, ",")
    run(
        sys.executable,
        "-m",
        "local.iflytek.demo",
        "--train-speakers=1",
        "--dev-speakers=1",
        "--per-speaker=2",
        tmp_path / "iflytek",
        cwd=ROOT,
    )

    commands = code("README.md", "bash")
    assert set(RUN_ELSEWHERE) < set(commands)
    for command in (command for command in commands if command not in RUN_ELSEWHERE):
        briefly = " --set train.epochs=2 --nj 1" * ("--recipe" in command)
        run("bash", "-c", command.replace("/data/", f"{tmp_path}/") + briefly, cwd=clone)
    assert len(list(clone.glob("**/exp/*/report.html"))) == sum("--recipe" in command for command in commands)
    printed = run(sys.executable, "-c", "\n".join(code("README.md", "python")), cwd=clone).stdout
    assert printed.strip() in ("low", "mid", "high")


def test_the_manuals_reader_reads_a_corpus_and_an_edit_of_it_is_noticed(corpus, tmp_path):
    for row in corpus.rows:
        (tmp_path / "mine" / row["label"]).mkdir(parents=True, exist_ok=True)
        (corpus.folder / row["file"]).rename(tmp_path / "mine" / row["label"] / f"{row['utt']}.wav")
    (reader,) = re.findall("```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    run("bash", ROOT / "bin/leitai", "copy", "iflytek_dialect", tmp_path / "my 配方")
    for text, labels in ((reader, "high low mid"), (reader.replace("parent.name", "parent.name[0]"), "h l m")):
        (tmp_path / "reader.py").write_text(text)
        run("bash", "my 配方/run.sh", "--corpus=mine", "--reader=reader.py", "--stop-stage=1", cwd=tmp_path)
        assert (tmp_path / "my 配方/data/mine/manifests/labels.txt").read_text().split() == labels.split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], path
