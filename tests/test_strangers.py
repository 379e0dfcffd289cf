"""Input past the limits, text that looks like code, and model folders from strangers."""

import json
import os
import shutil
import struct

import pytest
import soundfile
import torch

import leitai
from leitai.audio import AudioSource, inspect_audio
from leitai.config import read_yaml
from leitai.data.delimited import read_table
from leitai.errors import UserError
from leitai.files import read_lines
from leitai.metrics.cer import aligned_texts
from leitai.runtime.card import copy_model
from tests import helpers
from tests.helpers import MODELS, ROOT, TINY_SYSTEM, beeps, melody_corpus, run, write_table

HOSTILE = ["<img src=x onerror=alert(1)>", "=1+cmd|'x'!A1", "$(touch hit);`touch hit`{{7*7}}"]


def sparse(path, size, head=b""):
    path.write_bytes(head)
    os.truncate(path, size)
    return path


@pytest.mark.parametrize(
    ("rate", "channels", "size", "message"),
    [(1, 1, 1000, "rate of 1 Hz"), (10**6, 1, 1000, "1,000,000 Hz"), (8000, 1, 15 * 10**8, "48 hours")],
)
def test_audio_past_the_limits_is_refused_from_its_header(tmp_path, rate, channels, size, message):
    fields = (b"fmt ", 16, 1, channels, rate, rate * channels, channels, 8, b"data", size)
    sparse(tmp_path / "x.wav", 44 + size, struct.pack("<4sI4s4sIHHIIHH4sI", b"RIFF", 36 + size, b"WAVE", *fields))
    for path in (tmp_path / "x.wav", sparse(tmp_path / "x.pcm", size)):
        with pytest.raises(UserError, match=message):
            inspect_audio(AudioSource(str(path), pcm_format=f"u8,{rate},{channels}"))


def test_text_past_the_limits_is_refused_and_a_long_cell_is_not(tmp_path):
    with pytest.raises(UserError, match="over 4,000 MB"):
        read_lines(sparse(tmp_path / "x", 5 * 10**9))
    with pytest.raises(UserError, match="'u' has more than 150,000 tokens"):
        aligned_texts({"u": "字" * 150_001}, {})
    (tmp_path / "x").write_text(f"utt,text\nu,{'字' * 140_000}\n")
    assert len(read_table(tmp_path / "x", ["utt"]).rows[0]["text"]) == 140_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "200,000 values"),
        ("a: &a [*a]", "200,000 values"),
        ("a: " + "[" * 5000, "cannot be read as YAML"),
        ("#" * 1_000_001, "over 1 MB"),
        ("a: !!python/object/apply:os.getpid []", "could not determine a constructor"),
    ],
    ids=["aliases", "itself", "depth", "size", "code"],
)
def test_yaml_that_would_grow_or_run_is_refused(tmp_path, text, message):
    (tmp_path / "x.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_yaml(tmp_path / "x.yaml")


def test_ids_labels_and_names_that_look_like_code_stay_text(corpus, browse, tmp_path):
    labels = dict(zip(helpers.BEEP_HZ, HOSTILE, strict=True))
    for number, row in enumerate(corpus.rows):
        wrong = "mid" if row["utt"] == "low1-0" else row["label"]  # so that the report has a mistake to show
        name = f"{HOSTILE[number % 3]}{number}"
        (corpus.folder / row["file"]).rename(corpus.folder / f"{name}.wav")
        row |= {"utt": name, "file": f"{name}.wav", "speaker": HOSTILE[0] + row["speaker"], "label": labels[wrong]}
    write_table(corpus.table, corpus.rows)
    (tmp_path / "tiny.yaml").write_text(f"{TINY_SYSTEM}description: {json.dumps(HOSTILE[0])}")
    tag = " ".join(HOSTILE)
    helpers.recipe(
        "--corpus=corpus",
        "--train-config=tiny.yaml",
        "--work-dir=w",
        "--nj=1",
        "--stop-stage=6",
        "--tag",
        tag,
        cwd=tmp_path,
    )
    exp = tmp_path / "w" / "exp" / tag
    page, faults = browse(exp / "report.html")
    assert page.locator(".matrix thead th").all_inner_texts() == ["", *sorted(HOSTILE)]
    assert page.title() == tag and f"{HOSTILE[0]}low1" in page.inner_text("main")
    assert not page.locator("img").count() and not faults and not list(tmp_path.rglob("hit"))
    cells = (exp / "decode" / "test" / "scores.tsv").read_text().replace("\n", "\t").split("\t")
    assert f"'{HOSTILE[1]}" in cells and not any(cell.startswith("=") for cell in cells)
    assert helpers.results(exp)["sets"]["test"]["correct"] == 8


def test_a_transcript_that_looks_like_code_stays_text(browse, tmp_path):
    rows = melody_corpus(tmp_path / "corpus")[:6]
    write_table(
        tmp_path / "corpus/index.tsv",
        [
            {
                **row,
                "split": "test",
                "utt": f"{HOSTILE[n % 3]}{n}",
                "text": f"{HOSTILE[2]} script alert 高",
                "severity": HOSTILE[0],
            }
            for n, row in enumerate(rows)
        ],
    )
    run(
        "bash",
        ROOT / "egs/ramc_asr/run.sh",
        "--corpus=corpus",
        "--model",
        MODELS / "recognizer",
        "--work-dir=w",
        "--nj=1",
        "--stop-stage=6",
        cwd=tmp_path,
    )
    (exp,) = tmp_path.glob("w/exp/*")
    page, faults = browse(exp / "report.html")
    assert all(text in page.inner_text("main") for text in HOSTILE)
    assert not page.locator("img").count() and not faults and not list(tmp_path.rglob("hit"))
    assert "\n=" not in (exp / "decode" / "test" / "groups.tsv").read_text()


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("diarizer", {"methods": ["../../outside"]}, "does not know"),
        ("recognizer", {"decoding": {"search": "../../outside"}}, "outside"),
        ("model", {"frontend": None}, "is damaged"),
        ("model", {"task": "../outside"}, "one part of a model"),
    ],
)
def test_a_card_cannot_name_a_place_to_write(tmp_path, kind, change, message):
    folder = shutil.copytree(MODELS / kind, tmp_path / "model")
    (folder / "model.json").write_text(json.dumps(json.loads((folder / "model.json").read_text()) | change))
    soundfile.write(tmp_path / "x.wav", beeps(400), 16000)
    assert message in helpers.leitai("apply", folder, tmp_path / "x.wav", "--out", tmp_path / "a/b", ok=False).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "x.wav"]


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "hit"),)

    folder = helpers.wenet_folder(tmp_path / "wenet", helpers.tiny_u2pp())
    torch.save({"weights": Trap()}, folder / "final.pt")
    with pytest.raises(UserError, match=r"final\.pt"):
        leitai.load(folder)
    assert not (tmp_path / "hit").exists()


def test_a_link_cannot_put_a_users_file_into_a_submission(tmp_path):
    folder = shutil.copytree(MODELS / "restorer", tmp_path / "model")
    (tmp_path / "private").write_text("mine")
    (folder / "notes.txt").symlink_to(tmp_path / "private")
    with pytest.raises(UserError, match="is a link to"):
        copy_model(folder, tmp_path / "submission")
    assert not (tmp_path / "submission").exists()
