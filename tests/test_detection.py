"""The detector's network, its corpora and its recipe."""

import re

import numpy as np
import pytest
import soundfile
import torch

from leitai.config import read_yaml
from leitai.data.corpus import ReadOptions
from leitai.data.disk_list import DiskList
from leitai.data.features import store_features
from leitai.data.manifests import read_cuts
from leitai.data.readers import read_corpus
from leitai.errors import UserError
from leitai.models.event_detector import DetectorConfig, EventDetector
from leitai.recognition.wenet import their_names
from leitai.stutter.detector import Detector
from leitai.stutter.events import NAMES, Event
from leitai.stutter.reports import textgrid_lines
from leitai.stutter.stages.clips import Clip, read_clips
from leitai.stutter.stages.prepare import prepare_detection
from leitai.tasks.stutter_detection.losses import contrastive_loss
from leitai.tasks.stutter_detection.task import balanced
from leitai.training import experiment
from local.as70 import markup
from tests.helpers import ROOT, TINY_ENCODERS, beeps, golden, run, tiny_u2pp, wenet_folder, write_table

CONF = ROOT / "egs" / "as70_sed" / "conf"
HEADER = "Start,Stop,Category,Prolongation,Block,SoundRep,WordRep,Interjection,Text\n"
ROWS = '0.0,1.5,A,0,0,0,1,0,我[我],好,"的\n1.5,2.0,B,1,0,0,0,0,啊/p\n2.0,2.03,P,0,0,0,0,1,嗯/i\n'


def system(name):
    return experiment.parse_config(read_yaml(CONF / f"{name}.yaml"), name)


def release(root, rows=ROWS):
    for speaker in ("0001", "0003", "0060"):
        (root / "wav" / speaker).mkdir(parents=True)
        soundfile.write(root / "wav" / speaker / "meeting_01.wav", beeps(400, 3), 16000)
        (root / "ref").mkdir(exist_ok=True)
        (root / "ref" / f"{speaker}.csv").write_text(HEADER + rows)
    return root


def prepared(corpus, folder):
    prepare_detection(
        read_corpus(corpus, ReadOptions(label=""), "local.as70.clips,local.sep28k"),
        folder,
        {"demo": False},
        markup.events,
    )
    return {clip.utt: clip for clip in read_clips(folder)}


def test_the_baselines_size():
    with torch.device("meta"):
        assert sum(p.numel() for p in EventDetector(system("baseline").model, 80, 5).parameters()) == 9_746_437


def test_the_official_network_gives_each_clip_what_it_gives_alone():
    folder, batch = golden("sed") / "tiny_model", np.load(golden("u2pp") / "batch.npz")
    encoder = system("baseline").model.encoder.model_dump() | {"size": 32, "feed_forward": 64, "blocks": 2}
    model, theirs = EventDetector(DetectorConfig(encoder=encoder), 80, 5).eval(), torch.load(folder / "final.pt")
    for name, own in model.state_dict().items():
        parts = [theirs[each] for each in their_names(name.replace("heads.0", "linear"))]
        own.copy_((torch.cat(parts) if len(parts) > 1 else parts[0]).reshape(own.shape))
    logits, _ = model(torch.from_numpy(batch["feats"]), torch.from_numpy(batch["feats_lengths"]))
    np.testing.assert_allclose(logits.sigmoid().detach(), np.load(folder / "expected.npz")["prob_alone"], atol=1e-4)


def test_padding_changes_nothing():
    torch.manual_seed(0)
    model, features, lengths = (
        EventDetector(system("small").model, 40, 5).eval(),
        torch.randn(4, 200, 40),
        [200, 151, 90, 7],
    )
    batched, _ = model(features, torch.tensor(lengths))
    alone = [model(features[item, None, :length])[0] for item, length in enumerate(lengths)]
    torch.testing.assert_close(batched, torch.cat(alone), atol=1e-4, rtol=0)


def test_the_contrastive_loss_is_low_where_edges_look_like_their_own_side():
    stuttered = (torch.arange(80) // 20 % 2).float()
    logits, lengths = (4 * stuttered - 2 + torch.linspace(0, 0.1, 80))[None, :, None], torch.tensor([80])
    clear = torch.stack([stuttered, 1 - stuttered], dim=1)[None]
    assert (
        contrastive_loss(clear, logits, lengths) < 0.01 < 5 < contrastive_loss(torch.ones_like(clear), logits, lengths)
    )


def test_balancing_repeats_rare_kinds():
    clips = [Clip(str(n), "train", [int(n < 1), int(n == 1 or n == 2), 0, int(2 < n < 7), 0], {}) for n in range(9)]
    assert "".join(clip.utt for clip in balanced(DiskList(clips), 3)) == "0001122345678"


def test_the_label_files_with_commas_in_their_text(tmp_path):
    clips = prepared(release(tmp_path / "a"), tmp_path / "m")
    assert [utt for utt in clips if utt.startswith("0060")] == ["0060-00000", "0060-00002"]
    assert clips["0003-00001"] == Clip(
        "0003-00001", "dev", [1, 0, 0, 0, 0], {"speaker": "0003", "severity": "mild", "scenario": "conversation"}
    )
    assert read_cuts(tmp_path / "m", ["test"])[0].supervisions[0].text == "我[我],好,的"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2,A,0,2,0,0,0,好", "the label b is '2'"),
        ("1,2,A,0,1", "the label r is missing"),
        ("1,x,A,0,0,0,0,0,好", "expected the start"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    with pytest.raises(UserError, match=f"0001.csv line 5: {message}"):
        prepared(release(tmp_path / "a", f"{ROWS}{row}\n"), tmp_path / "m")


def test_a_blind_test_set_a_stray_table_and_a_transcribers_note(tmp_path):
    root = release(tmp_path / "a")
    (root / "ref" / "0060.csv").write_text("Start,Stop,Category\n0,1,A\n")
    (root / "2024.csv").write_text("a,b\n")
    assert prepared(root, tmp_path / "m")["0060-00000"].labels == []
    assert markup.events("so [laughs] yes，今天[笑]很好") == [0] * 5


def test_a_clip_outside_its_recording_is_reported_and_still_counts(tmp_path):
    clips = prepared(release(tmp_path / "a", f"{ROWS}8,9,A,0,1,0,0,0,好/b\n"), tmp_path / "m")
    assert "0060.csv line 5" in (tmp_path / "m" / "problems.txt").read_text()
    assert clips["0060-00003"].labels == [0, 1, 0, 0, 0]


def test_a_table_with_labels_or_markup_but_not_with_neither(tmp_path):
    soundfile.write(tmp_path / "x.wav", beeps(400, 3), 16000)
    rows = [{"file": "x.wav", "utt": n, "start": n, "end": n + 1, "speaker": f"s{n}"} for n in range(3)]
    for more in ({"P": 0, "b": 1, "r": 0, "wr": 1, "i": 0}, {"text": "好/b[好]"}):
        clips = prepared(write_table(tmp_path / "t.tsv", [row | more for row in rows]), tmp_path / "m")
        assert clips["0"].labels == [0, 1, 0, 1, 0]
    with pytest.raises(UserError, match="--simulate adds stutter"):
        prepared(write_table(tmp_path / "t.tsv", [row | {"text": "好"} for row in rows]), tmp_path / "m")


def test_sep28k_by_majority_or_with_the_curated_labels(tmp_path):
    root, votes = tmp_path / "sep", {"Prolongation": 1, "Block": 2, "SoundRep": 3, "WordRep": 0, "Interjection": 0}
    (root / "clips").mkdir(parents=True)
    rows = [
        {"Show": "S", "EpId": 0, "ClipId": n, "speaker": f"s{n}", "SEP28k-E": split, **votes}
        for n, split in enumerate(["train", "dev", "test", "test"])
    ]
    write_table(root / "SEP-28k-Extended_clips.csv", rows, ", ")
    for number in range(3):
        soundfile.write(root / "clips" / f"S_0_{number}.wav", beeps(400), 16000)
    assert [clip.labels for clip in prepared(root, tmp_path / "m").values()] == [[0, 1, 1, 0, 0]] * 3
    manual = dict.fromkeys((f"manual_{x}" for x in ("prolongation", "block", "soundRep", "wordRep", "interject")), 1.0)
    write_table(root / "benchmark_dataset.csv", [{"audio_clip_name": f"S_0_{n}", **manual} for n in (0, 1)], ",")
    assert [clip.labels for clip in prepared(root, tmp_path / "n").values()] == [[1] * 5] * 2


@pytest.mark.parametrize(
    "name",
    ["augmented", "conformer_bilstm", "fgcl", "small", "zipformer", *(f"small_{name}" for name in TINY_ENCODERS)],
)
def test_every_system_trains_and_exports_with_a_clip_of_a_few_frames_and_kinds_absent_from_dev(name, tmp_path, capsys):
    settings = read_yaml(CONF / f"{name}.yaml")
    encoder = settings["model"]["encoder"]
    encoder |= TINY_ENCODERS.get(encoder.get("name"), {"size": 16, "feed_forward": 16, "blocks": 1})
    settings["train"] |= {"epochs": 1}
    config = experiment.parse_config(settings, name)
    prepared(release(tmp_path / "a"), tmp_path / "m")
    store_features(read_cuts(tmp_path / "m"), config.frontend, True, tmp_path / "f", job=1)
    experiment.write_config(tmp_path / "config.yaml", config)
    experiment.train(tmp_path / "config.yaml", tmp_path / "m", tmp_path / "f", tmp_path / "checkpoints", ngpu=0)
    experiment.finalize(tmp_path / "m", tmp_path / "f", tmp_path / "checkpoints", tmp_path / "model")
    assert "dev has no block" in capsys.readouterr().out
    detector = Detector(tmp_path / "model")
    assert detector.thresholds[1] == 0.5
    assert np.isfinite(detector.probabilities(beeps(400)[:300])).all()


def test_it_starts_from_a_recognisers_encoder(tmp_path):
    source = tiny_u2pp()
    settings = [
        "--corpus",
        release(tmp_path / "a"),
        "--work-dir",
        tmp_path,
        "--init-from",
        wenet_folder(tmp_path / "w", source),
    ]
    done = run("bash", ROOT / "egs/as70_sed/run.sh", *settings, "--nj", 1, "--set", "train.epochs=1", "--stop-stage", 3)
    assert f"{len(source.encoder.state_dict())} of" in done.stdout


def test_a_textgrid_covers_every_tier_without_gaps():
    text = "\n".join(textgrid_lines([Event("p", 0, 0.5), Event("p", 1, 1.5), Event("i", 2, 3.0004)], 3.0))
    tiers = [
        re.findall(r'xmin = (\S+)\s+xmax = (\S+)\s+text = "(.*)"', tier) for tier in text.split("IntervalTier")[1:]
    ]
    assert re.findall('name = "(.*)"', text) == list(NAMES.values())
    assert tiers[0] == [("0", "0.5", "p"), ("0.5", "1", ""), ("1", "1.5", "p"), ("1.5", "3.0", "")]
    assert tiers[1:] == [[("0", "3.0", "")]] * 3 + [[("0", "2", ""), ("2", "3.0", "i")]]


def test_a_label_file_saved_with_decimal_commas(tmp_path):
    root = release(tmp_path / "as70")
    (root / "ref" / "0001.csv").write_text(HEADER.replace(",", ";") + "0,25;1,5;A;0;0;0;1;0;我[我]\n")
    clip = read_corpus(root, ReadOptions(label=""), "local.as70.clips").utterances[0]
    assert (clip.start, clip.end, clip.columns["wr"]) == (0.25, 1.5, "1")
