"""Separation's corpora and mixtures, and that every system trains and exports."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest
import soundfile
import torch

from leitai.bin.classical_separator import CARD
from leitai.config import merged, read_yaml
from leitai.data.audio_bank import AudioBank, finish_bank, store_job
from leitai.data.corpus import ReadOptions
from leitai.data.manifests import read_cuts, source_of
from leitai.data.provenance import check_no_leak
from leitai.data.readers import read_corpus
from leitai.data.splits import SPLITS
from leitai.data.summary import read_summary
from leitai.errors import UserError
from leitai.models.directions import Directions
from leitai.runtime.card import write_card
from leitai.runtime.echoes import sharpened
from leitai.runtime.separator import Separator
from leitai.runtime.spectra import SPACING_SECONDS
from leitai.separation.folders import write_sources
from leitai.separation.judging import scores_of
from leitai.separation.mixer import Mixer, MixingConfig
from leitai.separation.rooms import Rooms, direction
from leitai.separation.stages.held_out import read_mixtures
from leitai.separation.stages.mixtures import make_mixtures
from leitai.separation.stages.prepare import prepare_separation
from leitai.tasks.separation.task import build_network
from leitai.training import experiment
from local.lists import listed_file
from local.sounds import list_sounds
from tests.helpers import ROOT, beeps, write_table

CONF = ROOT / "egs" / "ccf_separation" / "conf"
LAYOUTS = "local.ccf_separation.layout,local.ccf_separation.source_lists,local.aishell,leitai.data.audio_folder"
CLASSES = ("erhu", "flute", "pipa", "tuba", "violin")


def prepared(folder, corpora, solos=(), training=True):
    read = ([read_corpus(path, ReadOptions(""), LAYOUTS) for path in paths] for paths in (corpora, solos))
    prepare_separation(*read, folder / "manifests", {"demo": False}, training)
    store_job(folder / "manifests", folder / "audio", 1, 1, SPLITS)
    finish_bank(folder / "manifests", folder / "audio", SPLITS)
    return folder / "manifests", folder / "audio"


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    groups = {f"voices/s{n}": 200 + 30 * n for n in range(12)}
    groups |= {f"MUSIC21_solo/audio/{name}": 1000 + 500 * n for n, name in enumerate(CLASSES)}
    for group, hz in groups.items():
        (folder / group).mkdir(parents=True)
        for take in range(3):
            soundfile.write(folder / group / f"{take}.wav", beeps(hz + take, 0.7, 22050, take), 22050)
    return folder / "voices", folder / "MUSIC21_solo"


@pytest.fixture(scope="module")
def bank(material, tmp_path_factory):
    return prepared(tmp_path_factory.mktemp("bank"), material[:1], material[1:])


@pytest.fixture
def release(tmp_path):
    """Two simulated mixtures, and a scene with two recordings of three loudspeakers."""
    root, sources = tmp_path / "release", np.stack([beeps(hz, 0.5) / 2 for hz in (300, 700, 1300, 2100)])
    for name in ("sample-000001", "sample-000002"):
        write_sources(root / name, sources, "PCM_16")
        soundfile.write(root / name / "mixture.wav", sources.sum(axis=0), 16000)
    for name in ("array/mixture-M1", "array/mixture-M4", "source/source-1", "source/source-2", "source/source-4"):
        (root / "办公室/1" / name).parent.mkdir(parents=True, exist_ok=True)
        samples = beeps(500, 0.6, 48000)
        soundfile.write(
            root / "办公室/1" / f"{name}.wav", np.c_[samples, samples] if "array" in name else samples, 48000
        )
    return root


def held_out(folder, bank, count=0):
    make_mixtures(*bank, folder / "mixtures", count, MixingConfig(seconds=1))
    return Counter((each.set, len(each.kinds), each.usable) for each in read_mixtures(folder / "mixtures"))


def test_a_release_is_test_when_there_is_other_audio_to_train_on(release, material, tmp_path):
    found = held_out(tmp_path, prepared(tmp_path, [release, material[0]], material[1:]))
    assert found == {("test_release", 4, True): 2, ("test_recorded", 3, True): 2}
    info = soundfile.info(tmp_path / "mixtures" / "test_recorded" / "办公室/1/mixture-M4" / "mixture.wav")
    assert (info.samplerate, info.channels, info.frames) == (16000, 2, 9600)


def test_the_baselines_csv_reads_as_the_folders_do_with_another_machines_paths(release, tmp_path):
    names = {"mix": "mixture", **{f"s{k}": f"source{k}" for k in range(1, 5)}}
    scenes = [{key: f"sample-00000{n}/{name}.wav" for key, name in names.items()} for n in (1, 2)]
    feeds = {f"s{k}": f"办公室/1/source/source-{k}.wav" for k in (1, 2, 4)}
    scenes += [{"mix": f"办公室/1/array/mixture-{array}.wav", **feeds} for array in ("M1", "M4")]
    rows = [{"ID": number, "duration": 1} for number in range(4)]
    for row, files in zip(rows, scenes, strict=True):
        for key in names:
            path = f"/home/lab/data/{files[key]}" if key in files else ""
            row |= {f"{key}_wav": path, f"{key}_wav_format": "wav", f"{key}_wav_opts": ""}
    found = held_out(tmp_path, prepared(tmp_path, [write_table(release / "valid.csv", rows, ",")], training=False))
    assert found == {("dev_release", 4, True): 2, ("dev_recorded", 3, True): 2}


def test_a_broken_mixture_stays_in_the_score_and_one_without_sources_is_only_separated(release, tmp_path):
    (release / "sample-000001" / "source3.wav").write_bytes(b"")
    for file in (release / "sample-000002").glob("source*"):
        file.unlink()
    shutil.rmtree(release / "办公室")
    bank = prepared(tmp_path, [release], training=False)
    assert held_out(tmp_path, bank) == {("test_release", 4, False): 1, ("test_release", 0, True): 1}
    assert "source3.wav is empty" in (bank[0] / "problems.txt").read_text()


def test_no_talker_or_solo_is_in_two_splits_and_every_class_is_in_all(bank):
    cuts = {split: read_cuts(bank[0], [split]) for split in SPLITS}
    groups = {split: {cut.supervisions[0].custom["group"] for cut in own} for split, own in cuts.items()}
    assert all(own >= set(CLASSES) for own in groups.values())
    assert sum(len(own - set(CLASSES)) for own in groups.values()) == 12
    assert sum(map(len, cuts.values())) == 3 * (12 + len(CLASSES))


def test_a_finished_model_is_tested_on_the_same_talkers_and_solos(bank, material, tmp_path):
    again = prepared(tmp_path, material[:1], material[1:], training=False)
    assert read_summary(again[0])["sets"] == {split: read_summary(bank[0])["sets"][split] for split in ("dev", "test")}


def test_only_mixtures_that_were_trained_on_are_refused_as_test(release, material, tmp_path):
    for number in range(3, 9):
        shutil.copytree(release / "sample-000001", release / f"sample-{number:06}")
    shutil.rmtree(release / "办公室")
    decoded = read_summary(prepared(tmp_path / "decoded", [release], training=False)[0])
    check_no_leak({"data": read_summary(prepared(tmp_path / "a", [release, material[0]])[0])}, decoded, "model")
    with pytest.raises(UserError, match="was trained on"):
        check_no_leak({"data": read_summary(prepared(tmp_path / "b", [release])[0])}, decoded, "model")


def test_a_corpus_that_is_named_after_a_split_keeps_it(release, tmp_path):
    for name in ("train", "test"):
        shutil.copytree(release, tmp_path / name)
    manifests, _ = prepared(tmp_path, [tmp_path / "train", tmp_path / "test"])
    for split, folder in (("train", "train"), ("dev", "train"), ("test", "test")):
        assert all(source_of(cut).location.startswith(f"{tmp_path}/{folder}/") for cut in read_cuts(manifests, [split]))
    assert not listed_file(tmp_path / "train" / "list.csv", "/other/test/sample-000001/mixture.wav").exists()


def test_a_speakers_sessions_stay_together(material, tmp_path):
    for file in material[0].glob("*/*.wav"):
        (folder := tmp_path / "all" / "audio" / file.parent.name / f"day{file.stem}").mkdir(parents=True)
        shutil.copy(file, folder)
    utterances = read_corpus(tmp_path / "all", ReadOptions(""), LAYOUTS).utterances
    assert Counter(utterance.speaker for utterance in utterances) == {f"s{n}": 3 for n in range(12)}


def test_the_baselines_list_of_solos_gives_their_classes(material, tmp_path):
    listed = {name: [f"/data/MUSIC21_solo/audio/{name}/{take}.wav" for take in range(3)] for name in CLASSES}
    (listing := material[1].parent / "MUSIC21_dev.json").write_text(json.dumps(listed))
    manifests, _ = prepared(tmp_path, material[:1], [listing])
    assert {cut.supervisions[0].custom["group"] for cut in read_cuts(manifests, ["train"])} >= set(CLASSES)
    assert read_summary(manifests)["outside_data"] == ["MUSIC21_dev.json"]


def test_too_few_sources_are_refused(material, tmp_path):
    rows = [{"file": material[0] / f"s{n}" / "0.wav", "speaker": n} for n in range(5)]
    with pytest.raises(UserError, match="4 different talkers or instruments, and train has 3"):
        prepared(tmp_path, [write_table(tmp_path / "few.tsv", rows)])


def test_mixtures_follow_the_official_recipe(bank):
    mixer, talkers = Mixer(AudioBank(bank[1]), "test", MixingConfig(seconds=1.6)), set()
    for seed in range(12):
        mixture, sources, kinds, _ = mixer.draw(np.random.default_rng(seed), paired=False)
        talkers.add(kinds.count("speech"))
        np.testing.assert_allclose(sources.sum(axis=0), mixture[0], atol=1e-6)
        assert np.abs(mixture).max() <= 1 and np.abs(20 * np.log10(sources.std(axis=1) / sources[0].std())).max() < 3.01
        # Source 1 is dry. A talker goes on after a gap of 0.2 s, and a solo ends.
        assert kinds == sorted(kinds, reverse=True) and np.abs(sources[0, 11400:14200]).max() < 1e-4
        assert sources[0, 14500:].any() == (kinds[0] == "speech")
    assert talkers == {0, 1, 2}


def test_two_microphones_hear_the_sources_and_weak_noise(bank):
    mixer = Mixer(AudioBank(bank[1]), "train", MixingConfig(seconds=1, variety=True))
    drawn, again = (mixer.draw(np.random.default_rng(1), paired=True) for _ in range(2))
    assert np.array_equal(drawn.mixture, again.mixture) and drawn.mixture.shape == (2, 16000)
    assert 1e-3 < (drawn.mixture[0] - drawn.sources.sum(axis=0)).std() / drawn.mixture[0].std() < 0.04
    assert np.abs(drawn.directions).max() < 1.2 and np.ptp(drawn.directions) > 0.2


def heard_from(cosine, samples):
    turns = 2j * np.pi * np.fft.rfftfreq(len(samples), 1 / 16000) * SPACING_SECONDS * cosine
    return np.stack([samples, np.fft.irfft(np.fft.rfft(samples) * np.exp(turns))]).astype(np.float32)


def test_a_scene_of_measured_responses_keeps_to_one_pair_of_microphones_and_its_split(tmp_path):
    rows, cosines = [], {"1-2": (-0.9, -0.7, -0.5, -0.3), "5-6": (0.2, 0.4, 0.6, 0.8)}
    for pair, own in cosines.items():
        for cosine in own:
            soundfile.write(tmp_path / f"{cosine}.wav", 0.5 * heard_from(cosine, np.eye(256)[60]).T, 16000)
            rows.append({"file": f"{cosine}.wav", "Room": "office", "mic_pair": pair, "split": "train"})
    rows.append({**rows[0], "split": "test"})
    list_sounds("rir", write_table(tmp_path / "rooms.csv", rows, ";"), tmp_path / "listing", "utf-8")
    rooms = Rooms(tmp_path / "listing", "train")
    scenes = [rooms.scene(np.random.default_rng(seed), measured=True) for seed in range(6)]
    assert {tuple(sorted(round(direction(each), 1) for each in scene)) for scene in scenes} == set(cosines.values())
    assert not Rooms(tmp_path / "listing", "test").measured_pairs
    unsplit = [{"file": row["file"], "Mic Pair": row["mic_pair"]} for row in rows[:-1]]
    assert all(len(Rooms(write_table(tmp_path / "all.tsv", unsplit), split).measured_pairs) == 2 for split in SPLITS)


def system(name, changes=None):
    return experiment.parse_config(merged(read_yaml(CONF / f"{name}.yaml"), changes or {}), name)


def test_directions_sharpen_masks_that_only_lean_the_right_way():
    torch.manual_seed(0)
    owners, network = torch.randint(4, (1, 40, 257)), build_network(system("demo")).eval()
    logits = 0.5 * torch.nn.functional.one_hot(owners).permute(0, 3, 1, 2) + 0.5 * torch.randn(1, 4, 40, 257)
    estimate = torch.tensor([0.3, -0.9, 0.9, -0.3])[owners] + 0.1 * torch.randn(owners.shape)
    sure = torch.full(owners.shape, 50.0)
    masks = network.directions.refine(logits, Directions(estimate, sure, sure, sure / 50, torch.zeros(1, 1, 1)))
    assert (logits.argmax(dim=1) == owners).float().mean() < 0.6
    assert (masks.argmax(dim=1) == owners).float().mean() > 0.98


def test_echoes_settle_the_frames_that_masks_leave_open():
    rng = np.random.default_rng(0)
    owners, (real, imaginary) = rng.integers(4, size=(200, 9)), rng.normal(size=(2, 200, 9))
    transfers = 1 + 0.1 * np.exp(2j * np.pi * (np.arange(4)[:, None] / 4 + rng.random(9)))
    spectra = (real + 1j * imaginary) * np.stack([np.ones(owners.shape), transfers[owners, np.arange(9)]])
    masks = 0.05 + 0.8 * np.eye(4)[owners].transpose(2, 0, 1)
    masks[:, 100:] = 0.25
    found = sharpened(masks, spectra)
    assert np.array_equal(found.argmax(axis=0), owners) and np.allclose(found.sum(axis=0), 1)


@pytest.mark.parametrize("name", ["small", "full", "baseline", "conv_tasnet_small"])
def test_a_system_takes_a_step_and_its_outputs_have_the_mixtures_level(bank, tmp_path, name):
    one_step = {"mixing": {"seconds": 0.5}, "mixtures": {"per_epoch": 2, "for_dev": 1}, "train": {"epochs": 1}}
    experiment.write_config(tmp_path / "config.yaml", system(name, one_step))
    experiment.train(tmp_path / "config.yaml", *bank, tmp_path / "checkpoints", ngpu=0)
    experiment.finalize(*bank, tmp_path / "checkpoints", tmp_path / "model")
    separator, mixture = Separator(tmp_path / "model"), 0.01 * beeps(400)
    sources = separator(mixture[None], 16000)
    assert sources.shape == (4, 16000) and 0 < sources.std(axis=1).max() <= mixture.std() * 1.01
    assert separator(mixture[None, 5000:5003], 16000).shape == (4, 3)
    if name == "baseline":
        assert separator.card["parameters"] == 6_722_096
    elif name != "conv_tasnet_small":
        assert separator.card["parameters"] < 1.2e6 and (tmp_path / "model" / "model.onnx").stat().st_size < 5e6


def test_the_classical_method_separates_more_sources_than_microphones(tmp_path):
    write_card(tmp_path, CARD)
    sources = np.stack([beeps(hz, 2, seed=hz) / 2 for hz in (400, 900, 1700, 2600)])
    mixture = sum(heard_from(cosine, each) for cosine, each in zip((-1, -0.3, 0.4, 1), sources, strict=True))
    for heard in (mixture[:1], mixture):
        found = Separator(tmp_path)(heard, 16000)
        np.testing.assert_allclose(found.sum(axis=0), mixture[0], atol=1e-5)
    scores = scores_of(sources, found, mixture[0])
    assert np.mean(scores["si_sdr"]) > np.mean(scores["si_sdr_input"]) + 0.5
    assert np.array_equal(Separator(tmp_path)(mixture, 16000), found)
    assert np.isfinite(Separator(tmp_path)(np.float32([[0.5, 0.1, 0.2], [0.45, 0.09, 0.18]]), 16000)).all()
