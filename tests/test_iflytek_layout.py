import numpy as np
import pytest

from leitai.data.corpus import ReadOptions
from leitai.data.readers import read_corpus
from leitai.errors import UserError
from local.iflytek.layout import ROUND_ONE, ROUND_TWO, read_mlf
from tests.helpers import LAYOUT

MLF = '#!MLF!#\n"*/{utt}.lab"\n<s>\nn\ni3\n_i\ni1\n</s>\n.\n'


def release(root, dialects):
    for dialect in dialects:
        for name in (
            "train/speaker01/{}_train_speaker01_001",
            "dev/speaker31/long/{}_dev_speaker31_051",
            "dev/speaker31/short/{}_dev_speaker31_001",
            "dev/speaker36/long/{}_test_speaker36_001",
        ):
            path = root / dialect / f"{name.format(dialect)}.pcm"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(np.zeros(1600, "<i2").tobytes())
        (root / dialect / f"{dialect}.train.mlf").write_text(MLF.format(utt=f"{dialect}_train_speaker01_001"))
    return read_corpus(root, ReadOptions(), LAYOUT)


@pytest.mark.parametrize(("dialects", "expected"), [(ROUND_ONE, 36000), (ROUND_TWO, 60000)])
def test_both_rounds(tmp_path, dialects, expected):
    corpus = release(tmp_path, dialects)
    assert corpus.expected_counts["train"] == expected and not corpus.notes
    assert {utterance.label for utterance in corpus.utterances} == set(dialects)
    found = {u.id: (u.split, u.speaker, u.columns) for u in corpus.utterances if u.label == "kejia"}
    assert found == {
        "kejia_train_speaker01_001": ("train", "kejia_speaker01", {"phones": "n i3 _i i1"}),
        "kejia_dev_speaker31_051": ("dev", "kejia_speaker31", {"length_class": "long"}),
        "kejia_dev_speaker31_001": ("dev", "kejia_speaker31", {"length_class": "short"}),
        "kejia_test_speaker36_001": ("test", "kejia_speaker36", {"length_class": "long"}),
    }


def test_a_partial_copy_says_what_it_lacks(tmp_path):
    assert "minnan, nanchang, shanghai" in release(tmp_path, ["changsha", "hebei", "kejia"]).notes[0]


def test_master_label_files(tmp_path):
    path = tmp_path / "a.mlf"
    path.write_text(MLF.format(utt="a").replace("\n", " \r\n\r\n") + '"b.lab"\n0 100 ao3\n.', encoding="utf-8-sig")
    assert read_mlf(path) == {"a": ["n", "i3", "_i", "i1"], "b": ["ao3"]}
    path.write_text(MLF.format(utt="a") + "stray\n")
    with pytest.raises(UserError, match=r"a\.mlf line 10: expected a quoted name"):
        read_mlf(path)
