import json
import shutil

import numpy as np
import pytest
import soundfile
import torch

from leitai.metrics.separation import SILENT_DB, best_order, si_sdr_table
from leitai.runtime.frontend import resample
from leitai.separation.folders import write_sources
from leitai.separation.judging import scores_of
from leitai.separation.mixing import official_sources, within_full_scale
from leitai.tasks.separation.losses import best_si_sdr
from tests.helpers import golden, leitai


def expected():
    return json.loads((golden("separation") / "expected.json").read_text())


def audio(name):
    return soundfile.read(golden("separation") / f"{name}.flac", dtype="float32", always_2d=True)[0].T


def official_case(name):
    """References, estimates and the mixture."""
    if name.startswith("two_mic"):
        references = {"mic1": "two_mic_images_mic1", "mic2": "two_mic_images_mic2", "dry": "dry_sources"}
        side = name.removeprefix("two_mic_vs_")
        return audio(references[side]), audio("two_mic_estimate"), audio("two_mic_mixture")[int(side == "mic2")]
    sources, masked, mixture = audio("sources"), audio("estimate_oracle_mask"), audio("mixture")
    last_silent = np.array([[1], [1], [1], [0]], np.float32)
    estimates = {
        "mixture_as_estimate": mixture.repeat(4, axis=0),
        "gain_sign_offset": masked * [[3], [-1], [0.25], [10]] + [[0.1], [0], [-0.2], [0.05]],
        "delayed_8_samples": np.pad(masked, ((0, 0), (8, 0)))[:, :-8],
        "one_silent_estimate": masked * last_silent,
        "perfect": sources,
    }
    return sources * last_silent if name == "one_silent_reference" else sources, estimates.get(name, masked), mixture[0]


@pytest.mark.parametrize("number", range(10))
def test_scores_equal_the_baselines(number):
    case = expected()["cases"][number]
    found = scores_of(*official_case(case["name"]))
    assert all(np.isfinite(values).all() for values in found.values())
    assert np.mean(found["si_sdr_input"]) == pytest.approx(case["mixture_si_sdr"], abs=0.01)
    if case["name"] == "perfect":
        assert min(found["si_sdr"]) > 80
    else:
        assert found["si_sdr"] == pytest.approx(case["per_reference"], abs=0.01)
    if case["name"] != "mixture_as_estimate":  # a tie
        assert [place - 1 for place in found["estimates"]] == case["estimate_index_for_each_reference"]
    if isinstance(case.get("bss_sdr"), float):
        assert np.mean(found["sdr"]) == pytest.approx(case["bss_sdr"], abs=0.01)


def test_the_best_assignment_is_found_where_a_greedy_one_is_worse():
    for case in expected()["tiny_cases"]:
        references, estimates = (np.array(case[key], np.float32) for key in ("references", "estimates"))
        table = si_sdr_table(references, estimates)
        assert best_order(table) == case["estimate_index_for_each_reference"]
        assert table[range(4), best_order(table)] == pytest.approx(case["per_reference"], abs=0.01)
        loss = best_si_sdr(torch.from_numpy(estimates)[None], torch.from_numpy(references)[None], limit=1e-8)
        assert loss.item() == pytest.approx(case["si_sdr"], abs=0.01)


def test_mixing_equals_the_baselines():
    draws = expected()["mixing"]["sources_2_to_4"]
    reverberated, ratios = ([draw[key] for draw in draws] for key in ("reverberated", "source1_to_this_db"))
    sources = official_sources(audio("dry_sources"), audio("rir")[0], reverberated, ratios)
    mixture, sources = within_full_scale(sources.sum(axis=0), sources)
    np.testing.assert_allclose(sources, audio("sources"), atol=1e-4)
    np.testing.assert_allclose(mixture, audio("mixture")[0], atol=1e-4)


@pytest.mark.parametrize("present", [0, 1, 3])
def test_absent_sources_leave_the_loss_finite_and_ask_for_silence(present):
    torch.manual_seed(0)
    references = torch.randn(1, 4, 800) * (torch.arange(4) < present)[:, None]
    scores = []
    for leak in (0, 0.01, 0.3):
        estimates = (references + leak * torch.randn(1, 4, 800)).requires_grad_()
        scores.append(best_si_sdr(estimates, references))
        scores[-1].backward()
        assert scores[-1].isfinite() and estimates.grad.isfinite().all()
    assert scores == sorted(scores, reverse=True)


def test_one_sources_score_does_not_depend_on_gaps_in_another():
    sources = np.random.default_rng(0).normal(0, 0.1, (4, 4000))
    estimates = sources + 0.1 * np.roll(sources, 1, axis=0)
    whole = scores_of(sources, estimates, sources.sum(axis=0))
    estimates[0, :2000] = 0
    gapped = scores_of(sources, estimates, sources.sum(axis=0))
    for key in ("si_sdr", "sdr"):
        assert gapped[key][1:] == pytest.approx(whole[key][1:]) and gapped[key][0] < whole[key][0] - 10


@pytest.fixture
def folders(tmp_path):
    """Each estimate is 20 dB above its error, and they are in another order."""
    for name in ("a", "更多/b"):
        sources = resample(np.random.default_rng(len(name)).normal(0, 0.1, (4000, 4)), 8000, 16000).T
        write_sources(tmp_path / "ref" / name, sources, "FLOAT")
        write_sources(tmp_path / "hyp" / name, (sources + 0.1 * np.roll(sources, 1, axis=0))[::-1], "FLOAT")
    return tmp_path / "ref", tmp_path / "hyp"


def score(*arguments, **settings):
    return json.loads(leitai("score", "sisdr", *arguments, "--json", **settings).stdout)


def test_the_command_scores_folders_by_kind(folders):
    ref, hyp = folders
    (ref / "kinds.tsv").write_text(
        "file\tkind\na/source1.wav\tspeech\n更多/b/source2.wav\tspeech\na/source3.wav\tpipa\n"
    )
    found = score(ref, hyp)
    assert (found["mixtures"], found["si_sdr"], found["si_sdr_i"]) == pytest.approx((2, 20, 24.8), abs=0.3)
    assert {kind: own["sources"] for kind, own in found["by_kind"].items()} == {"pipa": 1, "speech": 2}
    assert score(ref / "a", hyp / "a")["si_sdr"] == pytest.approx(20, abs=0.3)


def test_an_estimate_at_another_rate_scores_alike(folders):
    ref, hyp = folders
    wanted = score(ref, hyp)["si_sdr"]
    for file in list(hyp.rglob("*.wav")):
        soundfile.write(file.with_suffix(".flac"), resample(soundfile.read(file)[0], 16000, 48000), 48000)
        file.unlink()
    assert score(ref, hyp)["si_sdr"] == pytest.approx(wanted, abs=0.05)


def test_what_is_missing_counts_as_silence(folders):
    ref, hyp = folders
    shutil.rmtree(hyp / "更多")
    (hyp / "a" / "source2.wav").write_bytes(b"")
    found = score(ref, hyp, ok=False)
    assert found["si_sdr"] == pytest.approx((3 * 20 + 5 * SILENT_DB) / 8, abs=0.3)
    assert "is empty" in found["failed"]["a"] and "0 of 4" in found["failed"]["更多/b"]


def test_fewer_references_choose_among_the_estimates_and_a_silent_one_is_named(folders):
    ref, hyp = folders
    (ref / "a" / "source2.wav").unlink()
    assert score(ref, hyp)["si_sdr"] == pytest.approx(20, abs=0.3)
    soundfile.write(ref / "a" / "source2.wav", np.zeros(8000), 16000)
    found = score(ref, hyp)
    assert found["si_sdr"] == pytest.approx((7 * 20 + SILENT_DB) / 8, abs=0.3) and "silent" in found["warnings"][0]


def test_folders_that_share_nothing_are_refused(folders):
    ref, hyp = folders
    assert "share no mixture" in leitai("score", "sisdr", ref, hyp / "更多", ok=False).stderr
    assert "does not exist" in leitai("score", "sisdr", ref, hyp / "c", ok=False).stderr


def test_sources_may_count_from_zero(folders):
    ref, hyp = folders
    for folder in folders:
        (folder / "a" / "source4.wav").rename(folder / "a" / "source0.wav")
    soundfile.write(hyp / "a" / "source0.wav", np.zeros(8000), 16000)
    assert score(ref / "a", hyp / "a")["si_sdr"] == pytest.approx((3 * 20 + SILENT_DB) / 4, abs=0.3)
