"""The two recipes from the shell, and their models in `leitai apply`."""

import json
import shutil
import tracemalloc

import numpy as np
import pytest
import sherpa_onnx
import soundfile
import soxr

from leitai.metrics.cer import aligned_texts, cer_scores
from leitai.recognition.live import LiveRecognizer
from leitai.recognition.recognizer import Recognizer
from leitai.recognition.settings import Search
from leitai.recognition.text_files import read_references
from leitai.recognition.transcript import text_of
from local.as70.markup import spoken
from tests.helpers import leitai, melody_corpus, named_recipe, results, steps, tiny_u2pp, wenet_folder


def cer(said, heard):
    return cer_scores(aligned_texts({"u": said}, {"u": heard}), {})["cer"]


@pytest.fixture(scope="module")
def demo(demos):
    return demos["as70_asr"]


@pytest.fixture(scope="module")
def session(demo):
    """A test speaker's whole recording, its fluent text, and when each line is spoken."""
    lines = [line.split("\t") for p in demo.corpus.rglob("*0051*.txt") for line in p.read_text().splitlines()]
    lines.sort(key=lambda line: float(line[0]))
    samples, _ = soundfile.read(next(demo.corpus.rglob("0051/*.wav")), dtype="float32")
    texts = [spoken(text).replace(" ", "").strip("。") for _, _, text in lines]
    return (
        samples,
        "".join(texts),
        [(float(a), float(b)) for (a, b, _), text in zip(lines, texts, strict=True) for _ in text],
    )


@pytest.mark.parametrize("name", ["as70_asr", "ramc_asr"])
def test_the_demo_learns_and_its_submission_gives_its_score(demos, name):
    exp = demos[name].exp
    test = results(exp)["sets"]["test"]
    assert test["cer"] < 40
    assert f"the {'challenge' if name == 'as70_asr' else 'official'} split" in demos[name].first.stdout
    again = json.loads(leitai("score", "cer", exp / "decode/test/ref.txt", exp / "submission.txt", "--json").stdout)
    assert [again[key] for key in ("cer", *"nsdi", "missing")] == [test[key] for key in ("cer", *"nsdi", "missing")]
    assert again.get("by_severity") == test.get("by_severity")


def test_as70_is_scored_on_both_references_and_a_second_run_skips_everything(demo):
    test = results(demo.exp)["sets"]["test"]
    assert (test["reference"], sorted(test["by_severity"])) == ("official", ["mild", "moderate", "severe"])
    assert test["corrected"]["n"] > test["n"]
    assert not any("conversation_B" in utt for utt in read_references(demo.exp / "decode/test/ref.txt"))
    again = named_recipe("as70_asr", "--work-dir", demo.work)
    assert steps(again, "skipped")
    assert not steps(again, "running")


def test_apply_on_odd_audio(demo, session, tmp_path):
    samples, text, _ = session
    soundfile.write(tmp_path / "whole 会话.flac", samples, 16000)
    soundfile.write(tmp_path / "stereo.wav", soxr.resample(samples, 16000, 44100)[:, None].repeat(2, axis=1), 44100)
    soundfile.write(tmp_path / "phone.wav", soxr.resample(samples, 16000, 8000), 8000)
    soundfile.write(tmp_path / "short.wav", samples[4000:5300], 16000)
    soundfile.write(tmp_path / "silent.wav", np.zeros(32000), 16000)
    (tmp_path / "broken.wav").write_text("no audio")
    done = leitai("apply", demo.exp, tmp_path, "--json", "--out", tmp_path / "out", ok=False)
    found = {each["file"].rpartition("/")[2]: each for each in map(json.loads, done.stdout.splitlines())}
    assert "broken.wav" in done.stderr
    assert found["short.wav"]["text"] == found["silent.wav"]["text"] == ""
    assert cer(text, found["whole 会话.flac"]["text"]) < 35
    assert cer(found["whole 会话.flac"]["text"], found["stereo.wav"]["text"]) < 10
    assert cer(text, found["phone.wav"]["text"]) < 50
    words, ctm = found["whole 会话.flac"]["words"], (tmp_path / "out" / "whole_会话.ctm").read_text().splitlines()
    assert [line.split()[4] for line in ctm] == [word["text"] for word in words]
    assert (tmp_path / "out" / "whole_会话.srt").read_text().startswith("1\n00:00:0")

    alone = leitai("apply", demo.exp, tmp_path / "stereo.wav").stdout
    assert alone == f"{tmp_path / 'stereo.wav'}\t{found['stereo.wav']['text']}\n"


def test_forced_alignment_puts_each_character_into_its_line(demo, session, tmp_path):
    samples, text, spans = session
    soundfile.write(tmp_path / "a.wav", samples, 16000)
    (tmp_path / "a.txt").write_bytes(f"{text[:9]}，\r\n{text[9:]}".encode("gb18030"))
    done = leitai("apply", demo.exp, tmp_path, "--align", "--encoding", "gb18030", "--json")
    words = json.loads(done.stdout)["words"]
    assert ("".join(word["text"] for word in words), done.stderr) == (text, "")
    assert np.mean([start <= word["start"] <= end for word, (start, end) in zip(words, spans, strict=True)]) > 0.95


def test_options_of_other_tasks_and_searches_that_cannot_work(demo, tmp_path):
    audio = next(demo.corpus.rglob("*.wav"))
    (tmp_path / "hot").write_text("今天\n")
    for options, message in (
        (["--speakers", "2"], "--speakers is for diarization"),
        (["--search", "ctc_greedy", "--hotwords", tmp_path / "hot"], "cannot favour hot words"),
    ):
        assert message in leitai("apply", demo.exp, audio, *options, ok=False).stderr
    assert (
        "nearest is 'attention'"
        in named_recipe("ramc_asr", "--work-dir", tmp_path, "--search", "atention", ok=False).stderr
    )


def test_memory_does_not_grow_with_the_audio(demo, session):
    recognizer, peaks = Recognizer(demo.exp), []
    for repeats in (2, 12):
        tracemalloc.start()
        (words,) = recognizer.transcribe([session[0]] * repeats, [Search("ctc_greedy")])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert words[-1].end == pytest.approx(12 * len(session[0]) / 16000, abs=2)
    assert peaks[1] < 1.3 * peaks[0]


def test_a_live_stream(demo, session):
    samples, text, _ = session
    recognizer = Recognizer(demo.exp)
    live, partial = LiveRecognizer(recognizer), []
    for block in np.array_split(samples, 400):
        partial.append(live.accept(block))
        assert live.encoder.offset * recognizer.frame_seconds <= 2 * recognizer.longest_seconds
    assert 0.3 * len(text) < len(partial[200]) < 0.7 * len(text)
    words = live.finish()
    assert cer(text, text_of(words)) < 35
    assert words[-1].end == pytest.approx(len(samples) / 16000, abs=2)

    clip, live = samples[:40000], LiveRecognizer(recognizer, "attention_rescoring+chunk4")
    live.accept(np.rint(clip * 32768).astype(np.int16)[:, None])
    assert [live.finish()] == recognizer.transcribe([clip], [Search.parse("attention_rescoring+chunk4")])


@pytest.mark.parametrize("file", ["model.onnx", "model.int8.onnx"])
def test_sherpa_onnx_transcribes_with_the_export(demo, session, file):
    folder, clip = demo.exp / "model", session[0][: 6 * 16000]
    ours = Recognizer(folder)
    theirs = sherpa_onnx.OfflineRecognizer.from_wenet_ctc(
        str(folder / file), str(folder / "tokens.txt"), feature_dim=ours.frontend.num_bins
    )
    stream = theirs.create_stream()
    stream.accept_waveform(16000, clip)
    theirs.decode_stream(stream)
    text = text_of(ours.transcribe([clip], [Search("ctc_greedy")])[0])
    assert len(text) > 8
    assert cer(text, stream.result.text) < 25


def test_a_wenet_model_is_fine_tuned_with_new_units_or_only_decoded(tmp_path):
    melody_corpus(tmp_path / "tunes")
    source, common = (
        wenet_folder(tmp_path / "public", tiny_u2pp()),
        ["--corpus", tmp_path / "tunes", "--work-dir", tmp_path, "--nj", 1],
    )
    settings = [
        "train.optimizer.learning_rate=0.02",
        "train.batch_seconds=8",
        "train.epochs=15",
        "augment.time_masks.count=0",
        "augment.substitutions.count=0",
        "augment.frequency_masks.count=0",
    ]
    done = named_recipe("as70_asr", *common, "--init-from", source, *(f"--set={each}" for each in settings))
    assert "of which 3 are new: 中, 低, 高" in done.stdout
    found = results(tmp_path / "exp" / "tunes_from_public")
    assert found["sets"]["test"]["cer"] < 20
    assert found["outside_data"] == [f"the pretrained model {source}"]

    named_recipe("as70_asr", *common, "--model", source, "--stop-stage", 4)
    shutil.rmtree(source)
    imported = Recognizer(tmp_path / "exp" / "tunes_decoded_by_public")
    assert (imported.precision, imported.card["outside_data"]) == ("int8", ["the pretrained model public"])
