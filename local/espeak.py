"""Synthetic speech for the demos, from eSpeak NG."""

import contextlib
import ctypes
from dataclasses import dataclass
from pathlib import Path

import espeakng_loader
import numpy as np

from leitai.runtime.frontend import resample

WORDS = """
    今天 明年 早上 晚饭 朋友 老师 学生 医生 孩子 妈妈 城市 农村 河水 山上 花园 房子 火车 飞机 电话 手机
    工作 学习 吃饭 喝茶 唱歌 跳舞 看书 写字 走路 回家 喜欢 知道 认识 帮忙 开门 下雨 刮风 高兴 漂亮 便宜
    热闹 安静 非常 一起 已经 可能 应该 南方 北京 长江 牛奶 水果 鸡蛋 商店 银行 春天 生日 问题 中国 时间
""".split()  # noqa: SIM905
AUDIBLE = 0.003

# From speak_lib.h.
SYNCHRONOUS_OUTPUT = 2
UTF8_TEXT = 1
RATE, PITCH = 1, 3
Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.c_void_p)


@dataclass(frozen=True)
class Voice:
    variant: str
    pitch: int  # 0 to 100
    words_per_minute: int


def trimmed(samples: np.ndarray) -> np.ndarray:
    first, last = np.flatnonzero(np.abs(samples) > AUDIBLE)[[0, -1]]
    return samples[first : last + 1]


class Synthesizer:
    """The library keeps global state, so a process has one of these."""

    def __init__(self) -> None:
        self.library = ctypes.CDLL(espeakng_loader.get_library_path())
        self.data = Path(espeakng_loader.get_data_path())
        self.chunks: list[bytes] = []
        self.callback = Callback(self._collect)
        # The library cuts long paths short, so it gets a relative one and is always called from there.
        with contextlib.chdir(self.data.parent):
            self.sample_rate = self.library.espeak_Initialize(SYNCHRONOUS_OUTPUT, 0, self.data.name.encode(), 0)
        self.library.espeak_SetSynthCallback(self.callback)
        self.library.espeak_ng_SetRandSeed(ctypes.c_long(1))

    def speak(self, text: str, language: str, voice: Voice, sample_rate: int) -> np.ndarray:
        """(time,) within ±1."""
        self.chunks.clear()
        with contextlib.chdir(self.data.parent):
            if self.library.espeak_SetVoiceByName(f"{language}+{voice.variant}".encode()):
                raise RuntimeError(f"eSpeak NG has no voice {language}+{voice.variant}")
            self.library.espeak_SetParameter(RATE, voice.words_per_minute, 0)
            self.library.espeak_SetParameter(PITCH, voice.pitch, 0)
            encoded = text.encode()
            self.library.espeak_Synth(encoded, ctypes.c_size_t(len(encoded) + 1), 0, 0, 0, UTF8_TEXT, None, None)
        samples = np.frombuffer(b"".join(self.chunks), np.int16) / np.float32(32768)
        return resample(samples, self.sample_rate, sample_rate)

    def _collect(self, samples: "ctypes._Pointer[ctypes.c_short]", count: int, _events: int) -> int:
        if count > 0:
            self.chunks.append(ctypes.string_at(samples, 2 * count))
        return 0
