"""Stages 1 to 7 of recognition, without the shell."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import yaml

from leitai.config import merged, read_yaml
from leitai.data.corpus import ReadOptions
from leitai.data.features import store_features
from leitai.data.manifests import read_cuts
from leitai.data.readers import read_corpus
from leitai.errors import UserError
from leitai.recognition.ngram import read_arpa
from leitai.recognition.recognizer import Recognizer
from leitai.recognition.stages import decoding
from leitai.recognition.stages.assembly import assemble
from leitai.recognition.stages.language_model import trained_ngram
from leitai.recognition.stages.prepare import prepare_recognition
from leitai.recognition.stages.results import format_results, score_experiment, toneless
from leitai.recognition.stages.submission import submit
from leitai.recognition.units import no_units
from leitai.tasks.recognition.tokens import make_tokens
from leitai.training import experiment
from leitai.training.checkpoints import Checkpoints
from leitai.training.trainer import Trainer
from tests.helpers import ROOT, TINY_RECOGNIZER, melody_corpus, write_table

SYSTEMS = [
    ROOT / "egs/as70_asr/conf" / f"{name}.yaml"
    for name in ("baseline", "small_stutter", "fine_tune", "e_branchformer_augmented", "branchformer", "zipformer")
] + [ROOT / "egs/ramc_asr/conf/baseline.yaml"]


def configured(**changes):
    return experiment.parse_config(merged(yaml.safe_load(TINY_RECOGNIZER), changes), "test")


def prepared(table, folder, config, training=True):
    manifests = folder / "manifests"
    prepare_recognition(read_corpus(table, ReadOptions(label="")), manifests, {"demo": False}, training=training)
    if training:
        store_features(read_cuts(manifests), config.frontend, True, folder / "features", job=1)
        make_tokens(config, manifests, folder / "features", folder / "tokens")
    return manifests


def train(data, exp, config):
    experiment.write_config(exp / "config.yaml", config)
    experiment.train(exp / "config.yaml", data / "tokens", data / "features", exp / "checkpoints", ngpu=0)
    return Checkpoints(exp / "checkpoints").averaged()


def decoded(model, manifests, folder, searches=(), jobs=1):
    recognizer = Recognizer(model)
    chosen = decoding.chosen_searches(recognizer, searches)
    for job in range(1, jobs + 1):
        decoding.decode_job(recognizer, chosen, manifests, folder, job, jobs)
    decoding.merge_jobs({**recognizer.card, "hotwords": ""}, list(map(str, chosen)), manifests, folder)
    return score_experiment(manifests, folder)[0]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, config = tmp_path_factory.mktemp("melodies"), configured()
    rows = melody_corpus(folder / "corpus")
    manifests = prepared(folder / "corpus", folder, config)
    weights = train(folder, folder, config)
    experiment.finalize(folder / "tokens", folder / "features", folder / "checkpoints", folder / "network")
    assemble(folder / "network", manifests, config.search, folder / "model")
    return SimpleNamespace(folder=folder, rows=rows, manifests=manifests, model=folder / "model", weights=weights)


def changed_table(trained, folder, changes):
    rows = [
        {**row, "file": trained.folder / "corpus" / row["file"], "utt": f"u{n}"} for n, row in enumerate(trained.rows)
    ]
    return write_table(folder / "index.tsv", [row | changes.get(n, {}) for n, row in enumerate(rows)])


def test_every_search_learns_and_the_jobs_change_no_text(trained, tmp_path):
    found = decoded(trained.model, trained.manifests, tmp_path / "one", ["all"])
    assert found == decoded(trained.model, trained.manifests, tmp_path / "three", ["all"], jobs=3)
    searches = found["sets"]["test"]["searches"]
    assert len(searches) == 9
    assert all(own["cer"] <= 10 for name, own in searches.items() if name != "attention")


def test_an_interrupted_training_resumes_bit_for_bit(trained, tmp_path, monkeypatch):
    after_step = Trainer._after_step

    def stopping(self, progress):
        self.stop_requested = self.step == 33
        after_step(self, progress)

    monkeypatch.setattr(Trainer, "_after_step", stopping)
    with pytest.raises(KeyboardInterrupt):
        train(trained.folder, tmp_path, configured())
    resumed = train(trained.folder, tmp_path, configured(search={"beam": 3}))
    torch.testing.assert_close(resumed, trained.weights, atol=0, rtol=0)


def test_a_transcript_longer_than_its_frames_is_dropped_by_name(trained, tmp_path, capsys):
    table = changed_table(trained, tmp_path, {2: {"text": "低" * 40}, 3: {"text": "……"}})
    prepared(table, tmp_path, configured())
    assert "longer than its frames: u2" in capsys.readouterr().out
    assert {line.split("\t")[0] for line in (tmp_path / "tokens" / "dropped.txt").read_text().splitlines()} == {
        "u2",
        "u3",
    }
    assert '"u2"' not in (tmp_path / "tokens" / "train.jsonl").read_text()


def test_a_lost_test_file_counts_as_deleted_and_is_submitted_empty(trained, tmp_path):
    table = changed_table(trained, tmp_path, {1: {"file": "gone.wav"}, 11: {"text": ""}})
    manifests = prepared(table, tmp_path, None, training=False)
    test = decoded(trained.model, manifests, tmp_path / "decode")["sets"]["test"]
    assert (test["missing"], test["utterances"]) == (1, 5)
    assert test["d"] >= len(trained.rows[1]["text"]) - 1
    submit(manifests, tmp_path / "decode", tmp_path / "submission.txt")
    lines = (tmp_path / "submission.txt").read_text().splitlines()
    assert (len(lines), lines[0], lines[1].split()[0]) == (6, "u1", "u11")


def test_audio_without_text_or_splits_is_decoded_and_a_new_language_model_keeps_the_tuned_weights(trained, tmp_path):
    table = write_table(tmp_path / "new.tsv", [{"file": trained.folder / "corpus" / "1.wav", "utt": "x"}])
    manifests = prepared(table, tmp_path, None, training=False)
    (tmp_path / "text").write_text("低中高\n高高\n")
    assemble(trained.model, manifests, None, tmp_path / "model", texts=[tmp_path / "text"])
    results, model = decoded(tmp_path / "model", manifests, tmp_path / "decode"), Recognizer(tmp_path / "model")
    assert (model.search.lm, model.weights_of(model.search).ctc_weight) == (True, 8)
    assert "the text text" in results["outside_data"]
    assert "nothing is scored" in format_results(results)


def test_a_given_arpa_takes_the_place_of_the_trained_one(trained, tmp_path):
    (tmp_path / "words.arpa").write_text("\\data\\\n\\1-grams:\n-0.5 低中\n-0.5 高\n-1 别的\n-0.7 </s>\n\\end\\\n")
    assemble(
        trained.folder / "network", trained.manifests, configured().search, tmp_path / "m", tmp_path / "words.arpa"
    )
    assert read_arpa(tmp_path / "m" / "lm.arpa").vocabulary() == ["低中", "高", "别的"]
    assert json.loads((tmp_path / "m" / "model.json").read_text())["outside_data"] == ["the language model words.arpa"]
    assert decoded(tmp_path / "m", trained.manifests, tmp_path / "d", ["graph"])["sets"]["test"]["cer"] <= 10


def test_test_sentences_in_a_users_text_stay_out_of_the_language_model(trained, tmp_path):
    secret = "甲乙丙丁戊己庚辛壬"
    manifests = prepared(changed_table(trained, tmp_path, {1: {"text": secret}}), tmp_path, None, training=False)
    (tmp_path / "text").write_text(f"世界\n{secret}。\nutt7 {secret}\n你好。{secret}。你好。\n")
    ngram = trained_ngram(manifests, [tmp_path / "text"], no_units().extended([f"你好世界{secret}"], 0), 2, "utf-8")
    assert set(ngram.vocabulary()) == set("世界")


def test_a_models_training_rows_are_not_scored_as_test(trained, tmp_path):
    rows = [{"file": row["file"], "text": row["text"]} for row in trained.rows]
    manifests = prepared(write_table(trained.folder / "corpus" / "bare.tsv", rows), tmp_path, None, training=False)
    with pytest.raises(UserError, match="training rows would count as test"):
        assemble(trained.model, manifests, None, tmp_path / "model")


def test_a_kaldi_transcript_without_audio_is_named(trained, tmp_path):
    (tmp_path / "wav.scp").write_text(f"a {trained.folder}/corpus/1.wav\n")
    (tmp_path / "text").write_text("a 低\nb 高\n")
    with pytest.raises(UserError, match="text line 2: 'b' has no audio"):
        read_corpus(tmp_path, ReadOptions(label="", transcripts=True))


def test_severe_speakers_come_more_often_and_the_joint_loss_hears_simulated_events(trained, tmp_path):
    stutter = {"stutter": {"probability": 1, "rates": [100]}}
    config = configured(augment=stutter, loss={"severity_repeats": {"severe": 3}, "stutter_weight": 1})
    with pytest.raises(UserError, match="no training utterance has such a severity"):
        experiment.build_task(config, trained.folder / "tokens", trained.folder / "features")
    severities = {n: {"severity": "Severe" if n == 2 else "mild"} for n in range(len(trained.rows))}
    prepared(changed_table(trained, tmp_path, severities), tmp_path, config)
    task = experiment.build_task(config, tmp_path / "tokens", tmp_path / "features")
    assert [example.utt for example in task.examples["train"]].count("u2") == 3
    plain, batch = (task.make_batch("train", [0, 1], rngs) for rngs in (None, list(map(np.random.default_rng, (0, 1)))))
    assert batch["units"].equal(plain["units"])
    assert (batch["lengths"] > plain["lengths"]).all()
    assert batch["events"].any(dim=1).all()
    assert not plain["events"].any()
    task.loss(batch, "recognizer", 0).backward()
    assert task.model.events.weight.grad.any()
    assert task.model.plain().events is None


def test_syllables_ignore_tones_and_the_choice_of_character():
    assert toneless("银行OK工") == toneless("因航ok共") == ["in", "hang", "OK", "gong"]


@pytest.mark.parametrize("path", SYSTEMS, ids=lambda path: path.stem)
def test_every_system_takes_a_step(path, trained, tmp_path):
    config = experiment.parse_config(read_yaml(path), path)
    prepared(trained.folder / "corpus", tmp_path, config)
    task = experiment.build_task(config, tmp_path / "tokens", tmp_path / "features")
    rngs = [np.random.default_rng(seed) for seed in (0, 1)]
    task.loss(task.make_batch("train", [0, 1], rngs), "recognizer", 0).backward()
    assert all(parameter.grad.isfinite().all() for parameter in task.model.parameters())
