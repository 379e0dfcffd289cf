import json
import random

import pytest

from leitai.metrics.cer import align, aligned_texts, cer_scores, compare, counts, tokens
from leitai.recognition.text_files import read_hypotheses, read_references
from tests.helpers import cases, golden, leitai


def write(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def scored(folder, ref, hyp, *options, **settings):
    done = leitai(
        "score", "cer", write(folder / "ref", ref), write(folder / "hyp", hyp), "--json", *options, **settings
    )
    return json.loads(done.stdout or "null"), done.stderr


@pytest.mark.parametrize("case", [c for c in cases("cer_cases.jsonl") if c["scored"]], ids=lambda case: case["id"])
def test_tokens_and_counts_are_the_official_ones(case, tmp_path):
    references = read_references(write(tmp_path / "ref", f"u {case['ref']}\n"))
    hypotheses = read_hypotheses(write(tmp_path / "hyp", f"u {case['hyp']}\n"), ids=references)
    assert (tokens(references["u"]), tokens(hypotheses["u"])) == (case["ref_tokens"], case["hyp_tokens"])
    found = cer_scores(aligned_texts(references, hypotheses), {})
    assert [found[name] for name in "nsdi"] == [case[name] for name in "NSDI"]
    assert found["cer"] == pytest.approx(case["cer"], abs=0.005)


def table_counts(said, heard):
    """The textbook table, with the official order of ties."""
    row = [(column, 0, 0, column) for column in range(len(heard) + 1)]
    for index, token in enumerate(said, start=1):
        above, row = row, [(index, 0, index, 0)]
        for column, other in enumerate(heard, start=1):
            moves = [(above[column], (1, 0, 1, 0)), (row[-1], (1, 0, 0, 1))]
            moves.append((above[column - 1], (token != other, token != other, 0, 0)))
            row.append(min((tuple(map(sum, zip(*move, strict=True))) for move in moves), key=lambda cell: cell[0]))
    return (len(said), *row[-1][1:])


def test_the_bit_parallel_alignment_equals_the_full_table():
    rng = random.Random(0)
    for _ in range(300):
        said, heard = (rng.choices("abc", k=rng.choice([0, 1, 5, 12, 70])) for _ in "sh")
        edits = align(said, heard)
        assert counts(edits) == table_counts(said, heard)
        assert [[pair[side] for pair in edits if pair[side]] for side in (0, 1)] == [said, heard]


def test_the_challenges_breakdown(tmp_path):
    folder = golden("cer") / "corpus"
    expected = json.loads((folder / "expected.json").read_text())
    answered = {line.split()[0] for line in (folder / "hyp.txt").read_text().splitlines()}
    lines = (folder / "ref.txt").read_text().splitlines()
    kept = write(tmp_path / "ref", "\n".join(line for line in lines if line.split()[0] in answered))
    found = json.loads(leitai("score", "cer", kept, folder / "hyp.txt", "--json").stdout)
    assert found["split"] == "challenge"
    groups = {"all all": found, **found["by_severity_and_scenario"]}
    groups |= {f"{name} all": own for name, own in (found["by_severity"] | found["by_speaker"]).items()}
    groups |= {f"all {name}": own for name, own in found["by_scenario"].items()}
    rows = expected["by_severity_and_scenario"] + [row for row in expected["by_speaker"] if row["scenario"] == "all"]
    for row in rows:
        assert [groups[f"{row['group']} {row['scenario']}"][name] for name in "nsdi"] == [row[name] for name in "NSDI"]

    whole = json.loads(leitai("score", "cer", folder / "ref.txt", folder / "hyp.txt", "--json").stdout)
    assert whole["missing"] == expected["n_ref_lines"] - expected["n_scored"]
    assert whole["d"] - found["d"] == whole["n"] - found["n"] > 0


def test_a_missing_hypothesis_counts_as_deleted(tmp_path):
    found, warnings = scored(tmp_path, "a 你好\nb 世界和平\n", "a 你\x07好\nc 多余\n")
    assert (found["n"], found["d"], found["i"], found["missing"]) == (6, 4, 0, 1)
    assert "count as deleted" in warnings
    assert "no reference" in warnings


@pytest.mark.parametrize(
    ("ref", "hyp"),
    [
        ("\ufeff甲1 你好。\r\n\r\n乙2\t世界  \r\n", "乙2 世间\n甲1  你 好\n"),
        ("my a\t你好\nmy b\t世界\n", "my a\t你好\nmy b 1\t无关\nmy b\t世间\n"),
        ("Utt,Speaker,Text\na,s,你好\nb,s,世界\n", "a 你好\nb 世间\n"),
        ("utt_id\ttext\na\t你好\nb\t世界\n", "Key,Hyp,Score\na,你好,1\nb,世间,0\n"),
        ("a,你好\nb,世界\n", "a;你好\nb;世间\n"),
        ("51/c_1 你好\n52/c_1 世界\n", "x/51/c_1.wav\t你好\n52_c_1\t世间\n"),
        ("a 你好\nb 世界\n", "audio/a.wav\t你好\naudio/b.wav\t世间\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, ref, hyp):
    found, _ = scored(tmp_path, ref, hyp)
    assert [found[name] for name in "nsdi"] == [4, 1, 0, 0]


def test_what_the_official_tokens_count_unexpectedly_is_named(tmp_path):
    found, warnings = scored(tmp_path, "a ▁HELLO\nb ABCČDÖF\n", "a HELLO\nb ABCČDÖX\n")
    assert found["s"] == 2
    assert "word pieces" in warnings
    assert "accented letters" in warnings
    assert "count: . [ ] ·" in scored(tmp_path, "a 马克·吐温[LAUGHTER]好.\n", "a 好\n")[1]
    assert scored(tmp_path, "a I'm，好。\n", "a 3.5<unk>\n")[1] == ""


@pytest.mark.parametrize(
    ("ref", "hyp", "message"),
    [
        ("a 你\na 好\n", "a 你\n", "line 2: the id 'a' is repeated"),
        ("a 你\n", "你好\n", "share no id"),
        ("", "", "is empty"),
        ("a 你\nb 好\n", "a\t你\t0.9\nb\t好\t0.8\n", "more than two columns"),
    ],
)
def test_files_that_cannot_be_scored(tmp_path, ref, hyp, message):
    assert message in scored(tmp_path, ref, hyp, ok=False)[1]


def test_severity_depends_on_the_split_that_is_named(tmp_path):
    line = "x/0060/command_0001 你好\n"
    for split, severity in (("challenge", "severe"), ("paper", "moderate")):
        assert list(scored(tmp_path, line, line, "--split", split)[0]["by_severity"]) == [severity]
    found, notes = scored(tmp_path, line, line)
    assert "by_severity" not in found
    assert "add --split" in notes


def test_aligned_errors_and_groups(tmp_path):
    groups = write(tmp_path / "utt2spk", "a 甲\nb 乙\n")
    found, _ = scored(
        tmp_path, "a 我想喝水\nb 好\n", "a 我我想河\nb 好\n", "--errors", tmp_path / "e", "--groups", groups
    )
    assert {name: own["cer"] for name, own in found["by_speaker"].items()} == {"甲": 75, "乙": 0}
    shown = [line.split() for line in (tmp_path / "e").read_text().splitlines()[-3:]]
    assert shown == [["said", *"我*想喝水"], ["heard", *"我我想河*"], [*"ISD"]]


def system(error_share, seed):
    rng = random.Random(seed)
    texts = {f"u{n}": "".join("错" if rng.random() < error_share else "对" for _ in range(20)) for n in range(200)}
    return aligned_texts(dict.fromkeys(texts, "对" * 20), texts)


def test_the_interval_is_the_binomial_one_and_widens_for_unlike_speakers():
    edits = system(0.2, seed=0)
    low, high = cer_scores(edits, {})["interval"]
    assert high - low == pytest.approx(2 * 1.96 * 100 * (0.2 * 0.8 / 4000) ** 0.5, rel=0.2)
    ranked = sorted(edits, key=lambda utt: counts(edits[utt])[1])
    by_speaker = cer_scores(edits, {utt: {"speaker": f"s{index // 20}"} for index, utt in enumerate(ranked)})
    assert by_speaker["resampled"] == "speakers"
    assert by_speaker["interval"][1] - by_speaker["interval"][0] > 3 * (high - low)


def test_the_paired_test_tells_a_real_difference_from_luck():
    first = system(0.2, seed=0)
    assert compare(first, first, {})["p_value"] == 1
    assert compare(first, system(0.2, seed=1), {})["p_value"] > 0.05
    worse = compare(first, system(0.26, seed=1), {})
    assert worse["p_value"] < 0.01
    assert worse["difference"] == pytest.approx(worse["cer"] - cer_scores(first, {})["cer"])
    assert 0 < worse["difference_interval"][0] < worse["difference"] < worse["difference_interval"][1]
