import numpy as np
import pytest
import soundfile
import torch
from numpy.random import default_rng

from leitai.augment.config import AugmentConfig
from leitai.augment.pipeline import mixup
from leitai.augment.spectrogram import SpectrogramAugmenter
from leitai.augment.waveform import WaveformAugmenter, room_response
from leitai.errors import UserError
from leitai.runtime.frontend import Frontend
from tests.helpers import beeps, write_table

TONE = beeps(1000)


def on_waveform(**settings):
    return WaveformAugmenter(AugmentConfig(**settings), 16000)(TONE, default_rng(0))


def on_spectrogram(features, seed=0, **settings):
    return SpectrogramAugmenter(AugmentConfig(**settings), Frontend(num_bins=40))(features, default_rng(seed))


def peak_hz(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * 16000 / len(samples)


def test_nothing_is_on_by_default():
    features = default_rng(0).standard_normal((50, 40)).astype(np.float32)
    assert np.array_equal(on_waveform(), TONE) and np.array_equal(on_spectrogram(features), features)


def test_speed_changes_length_and_pitch_together():
    faster = on_waveform(speeds=[1.25])
    assert len(faster) == 12800 and peak_hz(faster) == pytest.approx(1250, abs=2)


def test_gain_stays_in_range():
    assert 0 < abs(20 * np.log10(on_waveform(gain_db=6).std() / TONE.std())) <= 6


def test_noise_has_the_ratio_asked_for():
    noise = on_waveform(noise={"probability": 1, "snr_db": [10, 10]}) - TONE
    assert 10 * np.log10(np.mean(TONE**2) / np.mean(noise**2)) == pytest.approx(10, abs=0.01)


def test_a_noise_table_gives_only_its_training_rows(tmp_path):
    for name, hz in (("train.wav", 300), ("test.wav", 3000)):
        soundfile.write(tmp_path / name, beeps(hz, 0.5, 48000), 48000)
    write_table(tmp_path / "index.tsv", [{"file": f"{s}.wav", "split": s} for s in ("test", "train", "test")])
    augmenter = WaveformAugmenter(AugmentConfig(noise={"probability": 1, "corpus": tmp_path}), 16000)
    assert {peak_hz(augmenter(TONE, default_rng(seed)) - TONE) for seed in range(8)} == {300}
    with pytest.raises(UserError, match="no audio to augment with"):
        on_waveform(noise={"probability": 1, "corpus": tmp_path / "absent"})


def test_a_measured_room_adds_no_delay(tmp_path):
    soundfile.write(tmp_path / "room.wav", np.eye(400)[100] * 0.5, 16000)
    assert on_waveform(reverb={"probability": 1, "corpus": tmp_path}) == pytest.approx(TONE, abs=1e-4)


def test_a_generated_room_decays_in_its_reverberation_time():
    early, late = room_response(0.5, 16000, default_rng(0))[1:].reshape(2, -1)
    assert 20 * np.log10(early.std() / late.std()) == pytest.approx(30, abs=1.5)
    assert not np.allclose(on_waveform(reverb={"probability": 1}), TONE, atol=0.01)


@pytest.mark.parametrize("frames", [8, 100, 101, 400])
def test_a_crop_is_consecutive_frames_repeated_if_need_be(frames):
    ramp = np.tile(np.arange(frames, dtype=np.float32)[:, None], 40)
    cropped = on_spectrogram(ramp, crop_seconds=1)[:, 0]
    assert np.array_equal(cropped, (cropped[0] + np.arange(100)) % frames)
    assert frames < 100 or cropped[-1] > cropped[0]


def test_warping_moves_a_peak_both_ways_within_its_range():
    centres, features = Frontend(num_bins=40).bin_centres_hz(), np.tile(np.eye(40, dtype=np.float32)[25], (5, 1))
    ratios = [centres[on_spectrogram(features, s, frequency_warp=0.15)[0].argmax()] / centres[25] for s in range(30)]
    assert 0.8 < min(ratios) < 1 < max(ratios) < 1.25


@pytest.mark.parametrize("crop", [None, 1])
def test_tempo_jitter_keeps_the_order_and_varies_the_pace(crop):
    ramp = np.tile(np.arange(300, dtype=np.float32)[:, None], 40)
    jittered = on_spectrogram(ramp, tempo_jitter=0.4, crop_seconds=crop)[:, 0]
    steps = np.diff(jittered)
    assert 0.5 < steps.min() < 0.9 and 1.1 < steps.max() < 1.5
    # A whole utterance keeps both ends, which its transcript describes.
    assert crop or jittered[[0, -1]] == pytest.approx([0, 299])


def test_formant_jitter_and_contrast_differ_across_the_band_within_their_ranges():
    centres = Frontend(num_bins=40).bin_centres_hz().astype(np.float32)
    for settings in ({"formant_jitter": 0.1}, {"contrast": 0.1}):
        ratios = on_spectrogram(np.tile(centres, (5, 1)), **settings)[0] / centres
        assert 0.899 < ratios.min() < ratios.max() - 0.02 < 1.081


def test_masks_blank_whole_bands_and_frames():
    masks = {"frequency_masks": {"count": 2, "width": 5}, "time_masks": {"count": 2, "width": 10}}
    masked = on_spectrogram(np.ones((100, 40), np.float32), **masks)
    frames, bins = masked.any(axis=1), masked.any(axis=0)
    assert 80 <= frames.sum() < 100 and 30 <= bins.sum() < 40
    assert np.array_equal(masked, np.outer(frames, bins))


def test_mixup_blends_with_the_item_whose_label_the_loss_uses():
    items = [np.full((3 + index, 2), index, np.float32) for index in range(4)]
    blends, shares = mixup(items, 1.0, [default_rng(index) for index in range(4)])
    partners = torch.arange(4).roll(1).tolist()
    for index, (blend, share) in enumerate(zip(blends, shares, strict=True)):
        assert blend == pytest.approx(np.full_like(items[index], share * index + (1 - share) * partners[index]))


def test_an_items_augmentation_ignores_its_batch(lab):
    task = lab.task(augment={"speeds": [0.9, 1.1], "noise": {"probability": 1}, "crop_seconds": 0.5})
    alone = task.make_batch("train", [5], [default_rng(5)])["features"][0]
    together = task.make_batch("train", [2, 5], [default_rng(2), default_rng(5)])["features"][1]
    assert torch.equal(alone, together)
