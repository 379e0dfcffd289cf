import pytest
import yaml

from leitai.config import read_yaml, with_assignment
from leitai.errors import UserError
from leitai.training.experiment import parse_config, write_config
from tests.helpers import TINY_SYSTEM


def parsed(*assignments):
    settings = yaml.safe_load(TINY_SYSTEM)
    for assignment in assignments:
        settings = with_assignment(settings, assignment)
    return parse_config(settings, "my.yaml")


def test_set_changes_one_value():
    config = parsed("train.optimizer.learning_rate=1e-4", "augment.speeds=[0.9, 1.1]", "frontend.channel=1")
    assert (config.train.optimizer.learning_rate, config.train.epochs) == (1e-4, 8)
    assert (config.augment.speeds, config.frontend.channel) == ((0.9, 1.1), 1)


def test_another_encoder_inherits_none_of_the_old_ones_options():
    assert parsed("model.encoder.name=lstm").model.encoder["size"] == 128


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("train.epocs=3", "unknown key 'train.epocs'. The nearest is 'train.epochs'"),
        ("epochs=3", "The nearest is 'train.epochs'"),
        ("frontend.chanel=1", "The nearest is 'frontend.channel'"),
        ("model.encoder.chanels=8", "The nearest is 'model.encoder.channels'"),
        ("model.encoder.name=resnet34", "The nearest is 'resnet'"),
        ("pretrain.train.epocs=1", "pretrain: unknown key 'train.epocs'"),
        ("task=asr", "not one of classification"),
        ("train.epochs=0", "train.epochs: .*greater than 0, not 0"),
        ("frontend.high_hz=9000", "half the sample rate"),
        ("frontend.num_bins=400", "too many"),
        ("train.epochs", "expected KEY=VALUE"),
    ],
)
def test_mistakes_are_named(assignment, message):
    with pytest.raises(UserError, match=message):
        parsed(assignment)


def test_phones_cannot_be_cropped():
    with pytest.raises(UserError, match="turn crops, mixup and between_class off"):
        parsed("loss.phone_weight=1", "augment.crop_seconds=2")


def test_a_file_extends_its_base_and_the_resolved_form_reads_back(tmp_path):
    (tmp_path / "base.yaml").write_text(TINY_SYSTEM)
    (tmp_path / "mine.yaml").write_text("base: base.yaml\r\ntrain: {epochs: 3}\r\n", encoding="utf-8-sig")
    config = parse_config(read_yaml(tmp_path / "mine.yaml"), "mine")
    assert config == parsed("train.epochs=3")
    write_config(tmp_path / "resolved.yaml", config)
    assert parse_config(read_yaml(tmp_path / "resolved.yaml"), "resolved") == config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2\n", "line 2: the key 'a' is there twice"),
        ("a:\n\tb: 1\n", "line 2"),
        ("a: !!python/object/apply:os.getcwd []\n", "line 1"),
        ("base: my.yaml\n", "its own base"),
        ("", "holds no settings"),
    ],
)
def test_faulty_files(tmp_path, text, message):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_yaml(tmp_path / "my.yaml")
