"""Where and how a run computes."""

import os
from dataclasses import dataclass

import torch

from leitai.errors import UserError

# More threads than this slow small models down.
MOST_CPU_THREADS = 16


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    threads: int
    workers: int  # processes that make batches

    @classmethod
    def choose(cls, ngpu: int | None) -> "Hardware":
        """With None, a GPU is used if there is one."""
        if ngpu and ngpu > (seen := torch.cuda.device_count()):
            cure = "Check CUDA_VISIBLE_DEVICES." if seen else "Use --ngpu 0, or a CUDA build."
            raise UserError(f"--ngpu {ngpu}, but torch {torch.__version__} sees {seen or 'no'} GPU(s). {cure}")
        cores = torch.get_num_threads()
        if hasattr(os, "sched_getaffinity"):
            cores = min(cores, len(os.sched_getaffinity(0)))
        cores = max(cores // int(os.environ.get("LOCAL_WORLD_SIZE", "1")), 1)  # the ranks on this machine share them
        if ngpu != 0 and torch.cuda.is_available():
            return cls(torch.device("cuda", torch.cuda.current_device()), threads=1, workers=min(cores, 8))
        workers = min(cores // 4, 4)
        return cls(torch.device("cpu"), threads=min(cores - workers, MOST_CPU_THREADS), workers=workers)

    @property
    def has_bf16(self) -> bool:
        """In hardware. Emulated, it is slower than fp32."""
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return bool(torch.cpu._is_avx512_bf16_supported())

    def __str__(self) -> str:
        return torch.cuda.get_device_name() if self.device.type == "cuda" else f"{self.threads} CPU thread(s)"
