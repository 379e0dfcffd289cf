"""What a release wrote opens in every later one. tests/data/format<N> is never regenerated.

Its models are the helpers' TINY_SYSTEM, TINY_DIARIZER and TINY_RECOGNIZER, trained on their generated beeps,
and the detector, the restorer and a narrower separator of the demos, trained on their synthetic audio.
"""

import shutil

import numpy as np
import pytest
import soundfile
import torch

from leitai.audio import AudioSource
from leitai.config import read_yaml
from leitai.diarization.diarizer import Diarizer
from leitai.models.event_detector import EventDetector
from leitai.models.frame_classifier import FrameClassifier
from leitai.models.restorer import RestorerNetwork
from leitai.models.speaker import SpeakerNetwork
from leitai.recognition.graphs import torch_network
from leitai.recognition.recognizer import Recognizer
from leitai.recognition.settings import Search
from leitai.recognition.transcript import text_of
from leitai.runtime.classifier import Classifier
from leitai.runtime.restorer import Restorer
from leitai.runtime.separator import Separator
from leitai.runtime.session import open_session
from leitai.stutter.detector import Detector
from leitai.tasks.recognition.sources import load_source
from leitai.tasks.separation.spectra import masked_samples, spectra_of
from leitai.tasks.separation.task import build_network
from leitai.training import experiment
from leitai.training.checkpoints import load_weights
from tests.helpers import ROOT, beeps, melody

MODEL = ROOT / "tests" / "data" / "format1" / "model"
DIARIZER = MODEL.with_name("diarizer")
RECOGNIZER = MODEL.with_name("recognizer")
DETECTOR = MODEL.with_name("detector")
RESTORER = MODEL.with_name("restorer")
SEPARATOR = MODEL.with_name("separator")


def test_a_model_folder_gives_the_scores_that_it_gave():
    classifier = Classifier(MODEL)
    scores = dict(zip(classifier.labels, classifier.log_posteriors(beeps(1100)[None], 16000), strict=True))
    assert scores == pytest.approx({"high": -4.0640, "low": -4.3535, "mid": -0.0305}, abs=2e-3)


def test_its_configuration_and_weights_still_build_the_same_network(lab):
    config = experiment.parse_config(read_yaml(MODEL / "config.yaml"), MODEL)
    task = experiment.build_task(config, lab.manifests, lab.features)
    task.model.load_state_dict(load_weights(MODEL / "model.safetensors"))
    utt = task.examples["dev"][0].utt
    with torch.no_grad():
        logits = task.model.eval()(torch.from_numpy(task.pipeline.plain(utt))[None])[0]
    assert logits.numpy() == pytest.approx(Classifier(MODEL).logits(task.pipeline.plain(utt)), abs=1e-4)


def test_a_diarization_model_gives_the_segments_that_it_gave(tmp_path):
    pause = np.random.default_rng(0).normal(0, 0.003, 16000)
    soundfile.write(tmp_path / "x.wav", np.concatenate([pause, beeps(470, 5), pause, beeps(1800, 5), pause]), 16000)
    for segments in Diarizer(DIARIZER)(AudioSource(str(tmp_path / "x.wav")), ["short_phrase", "vbx"]).values():
        assert [speaker for _, _, speaker in segments] == ["speaker1", "speaker2"]
        np.testing.assert_allclose([each[:2] for each in segments], [(1.04, 5.979), (7.05, 12.059)], atol=0.011)


def test_its_networks_still_take_their_weights():
    speaker, detector = (
        experiment.parse_config(read_yaml(DIARIZER / part / "config.yaml"), part) for part in ("embedding", "detector")
    )
    networks = {
        "embedding": SpeakerNetwork(speaker.members, speaker.frontend.num_bins, 8),
        "detector": FrameClassifier(detector.model, detector.frontend.num_bins, 2),
    }
    for part, network in networks.items():
        network.load_state_dict(load_weights(DIARIZER / part / "model.safetensors"))
        features = torch.randn(1, 50, {"embedding": speaker, "detector": detector}[part].frontend.num_bins)
        features -= features.mean()
        session = open_session(DIARIZER / part / "model.onnx", threads=1)
        stored = session.run(None, {session.get_inputs()[0].name: features.numpy() + 9 * (part == "embedding")})[0]
        np.testing.assert_allclose(network.eval()(features).detach(), stored, atol=1e-4)


def test_a_recogniser_gives_the_text_that_it_gave():
    recognizer, others = Recognizer(RECOGNIZER), ("ctc_greedy+fp32", "attention_rescoring+chunk4", "graph")
    found = recognizer.transcribe([melody("高低低中")], [recognizer.search, *map(Search.parse, others)])
    assert list(map(text_of, found)) == ["高低低中"] * 4


def test_its_weights_and_configuration_still_build_the_same_network():
    model, about = load_source(RECOGNIZER)
    features = about.frontend.fbank(melody("中高"))
    stored = Recognizer(RECOGNIZER).network("fp32").encode(features)
    np.testing.assert_allclose(torch_network(model).encode(features).log_probs, stored.log_probs, atol=1e-4)
    assert (
        experiment.parse_config(read_yaml(RECOGNIZER / "config.yaml"), RECOGNIZER).model.encoder == about.config.encoder
    )


def test_a_detector_gives_the_probabilities_that_it_gave_and_its_network_takes_its_weights():
    times, detector = np.arange(32000) / 16000, Detector(DETECTOR)
    samples = 0.3 * (np.sin(2 * np.pi * 3 * times) > 0) * np.sin(2 * np.pi * 400 * times)
    samples += 0.003 * np.random.default_rng(0).standard_normal(32000)
    stored = [0.002, 0.002, 0.202, 0.533, 0.31]
    assert detector.probabilities(samples) == pytest.approx(stored, abs=0.03)
    network = EventDetector(experiment.parse_config(read_yaml(DETECTOR / "config.yaml"), DETECTOR).model, 40, 5).eval()
    network.load_state_dict(load_weights(DETECTOR / "model.safetensors"))
    logits, _ = network(torch.from_numpy(detector.features(samples)))
    assert logits[0].sigmoid().tolist() == pytest.approx(stored, abs=0.05)


def test_a_restorer_gives_the_speech_that_it_gave_and_its_network_takes_its_weights():
    audio = beeps(400, 1, 44100)[None]
    found = Restorer(RESTORER)(audio, 44100)
    assert found.reshape(4, -1).std(axis=1) == pytest.approx([0.17078, 0.17043, 0.17188, 0.17103], rel=2e-3)
    network = RestorerNetwork(experiment.parse_config(read_yaml(RESTORER / "config.yaml"), RESTORER).model)
    torch.nn.ModuleDict({"restorer": network}).load_state_dict(load_weights(RESTORER / "model.safetensors"))
    np.testing.assert_allclose(network.restore(torch.from_numpy(audio)).detach(), found, atol=1e-4)


def test_a_separator_gives_the_sources_that_it_gave_and_its_network_takes_its_weights():
    low, high = beeps(200), beeps(2000, seed=1)
    pair, separator = np.stack([low + high, low + np.roll(high, 1)]), Separator(SEPARATOR)
    found = separator(pair[:1], 16000)
    assert found.std(axis=1) == pytest.approx([0.066, 0.0512, 0.0338, 0.0816], abs=2e-4)
    assert separator(pair, 16000).std(axis=1) == pytest.approx([0.0681, 0.0455, 0.056, 0.0875], abs=2e-4)
    network = build_network(experiment.parse_config(read_yaml(SEPARATOR / "config.yaml"), SEPARATOR)).eval()
    network.load_state_dict(load_weights(SEPARATOR / "model.safetensors"))
    spectra = spectra_of(torch.from_numpy(pair)[None], network.window)
    np.testing.assert_allclose(masked_samples(network(spectra)[0], spectra, 16000)[0].detach(), found, atol=1e-4)


@pytest.mark.parametrize("kind", ["model", "detector", "recognizer", "restorer", "separator"])
def test_keys_that_came_later_leave_a_stored_configuration_as_it_is(kind, tmp_path):
    stored = MODEL.parent / kind / "config.yaml"
    copy, config = shutil.copy(stored, tmp_path / "config.yaml"), experiment.parse_config(read_yaml(stored), stored)
    experiment.write_config(copy, config)
    assert copy.read_bytes() == stored.read_bytes()
    experiment.write_config(copy, config.model_copy(update={"description": "Another"}))
    assert read_yaml(copy)["description"] == "Another"


def test_a_transducer_decodes_without_k2_and_its_weights_still_build_it():
    folder, samples = MODEL.with_name("transducer"), melody("高低中")
    recognizer, (model, about) = Recognizer(folder), load_source(folder)
    assert text_of(recognizer.transcribe([samples], [Search.parse("transducer")])[0]) == "高低中"
    found = []
    for network in (recognizer.network("fp32"), torch_network(model)):
        found.append(network.joined(network.encode(about.frontend.fbank(samples)).frames[3], np.array([[0, 2]])))
    np.testing.assert_allclose(*found, atol=1e-4)


def test_a_classifier_of_the_waveform_gives_the_scores_that_it_gave_and_its_weights_still_build_it(lab):
    folder = MODEL.with_name("waveform_classifier")
    classifier = Classifier(folder)
    assert classifier.log_posteriors(beeps(1100)[None], 16000) == pytest.approx([-3.3976, -3.2411, -0.0753], abs=2e-3)
    config = experiment.parse_config(read_yaml(folder / "config.yaml"), folder)
    model, rows = experiment.build_task(config, lab.manifests, lab.features).model, classifier.features(beeps(400))
    model.load_state_dict(load_weights(folder / "model.safetensors"))
    np.testing.assert_allclose(
        model.eval()(torch.from_numpy(rows)[None])[0].detach(), classifier.logits(rows), atol=1e-3
    )
