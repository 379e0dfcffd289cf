import pytest

from leitai.data.corpus import ReadOptions
from leitai.data.readers import read_corpus
from leitai.errors import UserError

CLEAN = "file,start,end,label,text\n方言 音频/a.wav,0.5,62.25,粤语,hello\n"


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    return read_corpus(tmp_path / "table.csv", ReadOptions(**options)).utterances


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
        CLEAN.replace("\n", ",,\n") + ",,,,\n\n",
        CLEAN.replace("file,start", " FILE,Start "),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("62.25", "0:01:02.25"),
        "sep=,\nMy file, exported today\n\n" + CLEAN,
        CLEAN + CLEAN.splitlines()[0],
        '"file","start","end","label","text"\n"方言 音频/a.wav" ,"0.5","62.25","粤语","hello"',
        '"file"\t"start"\t"end"\t"label"\t"text"\n"方言 音频/a.wav"\t0.5\t62.25\t"粤语"\t"hello"',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (found,) = read(tmp_path, text)
    assert found.audio.location == str(tmp_path / "方言 音频" / "a.wav")
    assert (found.id, found.start, found.end) == ("方言 音频/a-0.500-62.250", 0.5, 62.25)
    assert (found.label, found.text) == ("粤语", "hello")


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_not_guessed(tmp_path, encoding):
    with pytest.raises(UserError, match="--encoding"):
        read(tmp_path, CLEAN, encoding)
    (tmp_path / "table.csv").write_bytes(CLEAN.encode(encoding))
    assert read_corpus(tmp_path / "table.csv", ReadOptions(encoding=encoding)).utterances[0].label == "粤语"


def test_quotes_in_transcripts(tmp_path):
    tsv = 'file\tlabel\ttext\na.wav\tx\t"Go," she said\nb.wav\ty\t"open\nc.wav\ty\tclosed"\n'
    assert [u.text for u in read(tmp_path, tsv)] == ['"Go," she said', '"open', 'closed"']
    csv = 'file,label,text\na.wav,x,"one, ""two""\nthree"\nb.wav,y,5" disk\n'
    assert [u.text for u in read(tmp_path, csv)] == ['one, "two" three', '5" disk']
    assert [u.text for u in read(tmp_path, csv.replace(", ", ",").replace(",", "\t"))] == ['one "two" three', '5" disk']


def test_any_column_can_be_the_label_and_the_others_are_kept(tmp_path):
    first, second = read(tmp_path, "file,Gender,age\na.wav,f,007\nb.wav,-,\n", label="gender")
    assert (first.label, first.columns["age"], second.label) == ("f", "007", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\na.wav,x\n", "no header with a 'file' column"),
        ("", "no header with a 'file' column"),
        ("file,label\n", "is empty"),
        ("file,lable\na.wav,x\n", "no 'label' column. The nearest is 'lable'"),
        ("file,label,label\na.wav,x,y\n", "line 1: the column 'label' is there twice"),
        ("file,label,spk\na.wav,x,y\n", "a column 'spk' but none called 'speaker'"),
        ("file,label\n\na.wav,x,y\n", "line 3: 3 cells, but the header has 2"),
        ("file,label,start,duration\na.wav,x,1,2\n", "but no 'end'"),
        ("file,label\n,x\n", "line 2: the 'file' cell is empty"),
        ('file,label\na.wav,"x\nb.wav,y\n', "line 2: a stray quote"),
        ("file,label,start\na.wav,x,nan\n", "line 2: start is 'nan'"),
        ("file,label,start\na.wav,x,-1\n", "line 2: start is '-1'"),
        ('file,label,start,end\na.wav,x,0.5,"1,234"\n', "line 2: end is '1,234'"),
    ],
)
def test_faults_are_named_with_their_line(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)
