import numpy as np
import pytest
import soundfile

from leitai.audio import AudioError, AudioSource, find_audio, inspect_audio, read_audio
from leitai.errors import UserError
from tests.helpers import beeps, write_encoded


def stereo(rate, seconds=2.0):
    return np.stack([beeps(500, seconds, rate), beeps(1500, seconds, rate)])


def peak_hz(samples, rate):
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("a.wav", "PCM_U8", 8000),
        ("a.wav", "ULAW", 8000),
        ("方言 一.WAV", "PCM_16", 16000),
        ("a.wav", "PCM_24", 44100),
        ("a.wav", "FLOAT", 48000),
        ("a.flac", "PCM_16", 22050),
        ("a.mp3", "MPEG_LAYER_III", 44100),
        ("a.ogg", "VORBIS", 16000),
        ("a.ogg", "OPUS", 48000),
        ("a.aiff", "PCM_16", 44100),
        ("a:b.m4a", None, 44100),
        ("a.webm", None, 48000),
        ("a.wma", None, 44100),
    ],
)
def test_every_format_gives_the_same_sound(tmp_path, name, subtype, rate):
    audio, source = stereo(rate), AudioSource(str(tmp_path / name))
    if subtype:
        soundfile.write(tmp_path / name, audio.T, rate, subtype)
    else:
        write_encoded(tmp_path / name, audio, rate)
    read, found_rate = read_audio(source)
    assert found_rate == rate
    assert read.shape[1] / rate == pytest.approx(2, abs=0.06)
    assert [peak_hz(channel, rate) for channel in read] == pytest.approx([500, 1500], abs=2)
    assert read.std() == pytest.approx(audio.std(), rel=0.1)
    info = inspect_audio(source)
    assert (info.channels, info.samples) == read.shape


def test_headerless_pcm_is_exact(tmp_path):
    samples = np.arange(-3000, 3000, dtype="<i2")
    (tmp_path / "a.pcm").write_bytes(samples.tobytes())
    audio, rate = read_audio(AudioSource(str(tmp_path / "a.pcm")))
    assert rate == 16000 and np.array_equal(audio * 32768, samples[None])
    source = AudioSource(str(tmp_path / "a.pcm"), pcm_format="s16le,8000,2")
    audio, rate = read_audio(source)
    assert rate == 8000 and np.array_equal(audio * 32768, samples.reshape(-1, 2).T)
    assert inspect_audio(source).samples == 3000
    with pytest.raises(UserError, match="ENCODING,RATE,CHANNELS"):
        read_audio(AudioSource(str(tmp_path / "a.pcm"), pcm_format="8k"))


def test_many_channels_keep_their_order(tmp_path):
    audio = np.tile(np.linspace(-0.5, 0.5, 9)[:, None], 800)
    soundfile.write(tmp_path / "array.wav", audio.T, 16000, "FLOAT")
    assert read_audio(AudioSource(str(tmp_path / "array.wav")))[0] == pytest.approx(audio)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.m4a", "a.pcm"])
def test_truncated_and_empty_files_are_named(tmp_path, name):
    path = tmp_path / name
    if name == "a.m4a":
        write_encoded(path, stereo(16000), 16000)
    else:
        soundfile.write(
            path, stereo(16000).T, 16000, **({"format": "RAW", "subtype": "PCM_16"} if "pcm" in name else {})
        )
    whole = path.read_bytes()
    for content, reason in ((whole[: len(whole) // 2 | 1], "truncated"), (b"", "is empty")):
        path.write_bytes(content)
        for function in (read_audio, inspect_audio):
            with pytest.raises(AudioError, match=f"{name}.*{reason}"):
                function(AudioSource(str(path)))


@pytest.mark.parametrize("size", [b"\xff\xff\xff\xff", b"\x00\xf0\xff\x7f", b"\0\0\0\0"])
def test_a_wav_written_to_a_pipe_is_whole(tmp_path, size):
    soundfile.write(tmp_path / "a.wav", beeps(500), 16000)
    content = bytearray((tmp_path / "a.wav").read_bytes())
    content[4:8] = content[40:44] = size
    (tmp_path / "a.wav").write_bytes(content)
    assert inspect_audio(AudioSource(str(tmp_path / "a.wav"))).samples == 16000


def test_what_is_not_sound_is_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", beeps(500), 16000)
    soundfile.write(tmp_path / "nan.wav", np.full(800, np.nan), 16000, "FLOAT")
    (tmp_path / "playlist.wav").write_text("ffconcat version 1.0\nfile a.wav\n")
    for name, reason in (("nan.wav", "not numbers"), ("playlist.wav", "not audio"), ("absent.wav", "cannot be opened")):
        with pytest.raises(AudioError, match=reason):
            read_audio(AudioSource(str(tmp_path / name)))


def test_folders_are_searched_past_hidden_files_and_link_loops(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    for name in ("sub/b.MP3", "a.wav", "._a.wav", "notes.txt"):
        (tmp_path / name).touch()
    assert find_audio(tmp_path) == [tmp_path / "a.wav", tmp_path / "sub" / "b.MP3"]


@pytest.mark.parametrize(("name", "subtype"), [("a.mp3", "MPEG_LAYER_III"), ("a.flac", "PCM_16"), ("a.wav", "ULAW")])
def test_a_tag_that_is_not_utf8_is_no_harm(tmp_path, name, subtype):
    path = tmp_path / name
    with soundfile.SoundFile(path, "w", 16000, 1, subtype) as file:
        file.title = "QQQQ"
        file.write(beeps(500))
    assert b"QQQQ" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"QQQQ", "录音".encode("gbk")))
    assert peak_hz(read_audio(AudioSource(str(path)))[0][0], 16000) == pytest.approx(500, abs=5)
