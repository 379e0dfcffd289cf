"""A manifest folder as Kaldi data directories, one for each split."""

import re
from collections import defaultdict
from pathlib import Path

import soundfile
from lhotse.cut.data import DataCut

from leitai.audio import read_audio
from leitai.data.manifests import LABEL_KEY, read_cuts, source_of
from leitai.data.summary import read_summary
from leitai.errors import UserError
from leitai.files import write_lines


def export_kaldi(manifests: Path, folder: Path) -> None:
    splits = read_summary(manifests)["sets"]
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Name a new folder.")
    for split in splits:
        _export_split(read_cuts(manifests, [split]), folder.absolute() / split)


def _export_split(cuts: list[DataCut], folder: Path) -> None:
    files: dict[str, dict[str, str]] = defaultdict(dict)
    speakers = _tokens([cut.supervisions[0].speaker for cut in cuts])
    utts = _in_speaker_order(_tokens([cut.id for cut in cuts]), speakers)
    recordings = _tokens([cut.recording_id for cut in cuts])
    for cut, utt, speaker, recording in zip(cuts, utts, speakers, recordings, strict=True):
        supervision = cut.supervisions[0]
        if recording not in files["wav.scp"]:
            files["wav.scp"][recording] = _wav_for_kaldi(cut, folder / "wav" / f"{recording}.wav")
            files["reco2dur"][recording] = f"{cut.recording.duration:.6f}"
        one_of_several = cut.num_channels < cut.recording.num_channels
        files["segments"][utt] = f"{recording} {cut.start:.6f} {cut.end:.6f}" + f" {cut.channel}" * one_of_several
        files["utt2spk"][utt] = speaker
        files["utt2dur"][utt] = f"{cut.duration:.6f}"
        if supervision.text:
            files["text"][utt] = supervision.text
        for column, value in {**supervision.custom, "label": supervision.custom[LABEL_KEY]}.items():
            if value and column not in (LABEL_KEY, "spk", "dur"):
                files[f"utt2{_token(column).replace('.', '_')}"][utt] = value
    for utt, speaker in sorted(files["utt2spk"].items()):
        files["spk2utt"][speaker] = f"{files['spk2utt'].get(speaker, '')} {utt}".strip()
    for name, mapping in files.items():
        write_lines(folder / name, (f"{key} {mapping[key]}" for key in sorted(mapping)))


def _token(text: str) -> str:
    return re.sub(r"[\s/]+", "_", text)


def _tokens(names: list[str]) -> list[str]:
    """Names that differ still differ once their spaces and slashes are replaced."""
    token_of = {name: name for name in names if name == _token(name)}
    taken = set(token_of)
    for name in sorted(set(names) - taken):
        token = _token(name)
        while token in taken:
            token += "_"
        taken.add(token)
        token_of[name] = token
    return [token_of[name] for name in names]


def _in_speaker_order(utts: list[str], speakers: list[str]) -> list[str]:
    """Kaldi needs utterances to sort as their speakers do. '!' sorts first, so it serves where '-' does not."""
    prefixed = ([f"{speaker}{mark}{utt}" for utt, speaker in zip(utts, speakers, strict=True)] for mark in "-!")
    for ids in (utts, *prefixed):
        if [speaker for _, speaker in sorted(dict(zip(ids, speakers, strict=True)).items())] == sorted(speakers):
            return ids
    raise UserError("no prefix makes the utterances sort as their speakers do. Take '!' out of the speakers' names.")


def _wav_for_kaldi(cut: DataCut, copy: Path) -> str:
    """Kaldi reads 16-bit WAV, so anything else is converted into `copy`."""
    source = source_of(cut)
    if source.is_command:
        return f"{source.location} |"
    if source.location.lower().endswith(".wav") and soundfile.info(source.location).subtype == "PCM_16":
        return source.location
    audio, rate = read_audio(source)
    copy.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(copy, audio.T, rate, subtype="PCM_16")
    return str(copy)
