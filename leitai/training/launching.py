"""Starting one training process for each GPU, through torchrun's launcher, on one machine or several.

They find each other through a file beside the checkpoints, so no address is needed. On one machine they talk over the
loopback interface alone.
"""

import ctypes
import logging
import os
import signal
import sys
import uuid
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
from torch.distributed.elastic.multiprocessing.api import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
from torch.distributed.elastic.rendezvous import RendezvousError
from torch.distributed.launcher.api import LaunchConfig, elastic_launch

from leitai.errors import UserError

MEETING_VARIABLE, LAUNCHER_VARIABLE = "LEITAI_MEETING", "LEITAI_LAUNCHER_PID"
# The others wait this long while the leader validates.
PATIENCE = timedelta(hours=2)
INTERRUPTED = 130
PR_SET_PDEATHSIG = 1


def node_count() -> int:
    if not (nodes := os.environ.get("LEITAI_NODES") or "1").isdecimal() or not int(nodes):
        raise UserError(f"LEITAI_NODES is '{nodes}', not a number of machines")
    return int(nodes)


def is_launched() -> bool:
    return MEETING_VARIABLE in os.environ


def launch(arguments: list[str], processes: int, folder: Path) -> None:
    """Run Python with these arguments so many times on this machine, and wait for all."""
    nodes = node_count()
    if not (name := os.environ.get("LEITAI_RUN") if nodes > 1 else uuid.uuid4().hex):
        raise UserError("with LEITAI_NODES, set LEITAI_RUN too: one new name, the same on every machine")
    folder.mkdir(parents=True, exist_ok=True)
    meeting = folder.absolute() / f".meeting-{uuid.uuid5(uuid.NAMESPACE_OID, name).hex}"
    os.environ |= {MEETING_VARIABLE: f"{meeting}.ranks", LAUNCHER_VARIABLE: str(os.getpid())}
    os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"
    if nodes == 1:
        os.environ |= dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), "lo")
    config = LaunchConfig(
        nodes,
        nodes,
        processes,
        run_id=name,
        rdzv_backend="c10d",
        rdzv_endpoint=str(meeting),
        rdzv_configs={"store_type": "file"},
        max_restarts=0,
        local_addr="127.0.0.1" if nodes == 1 else None,
    )
    logging.getLogger("torch.distributed").setLevel(logging.CRITICAL)
    logging.disable(logging.ERROR)  # what it would log is raised too
    try:
        elastic_launch(config, sys.executable)(*arguments)
    except SignalException:
        raise KeyboardInterrupt from None
    except ChildFailedError as error:
        # Once one is gone the others fail too, or are ended by the launcher with SIGTERM.
        rank, first = min(
            error.failures.items(), key=lambda pair: (pair[1].exitcode != -signal.SIGKILL, pair[1].timestamp)
        )
        if first.exitcode == INTERRUPTED:
            raise KeyboardInterrupt from None
        fate = f"was killed by {first.signal_name()}" if first.exitcode < 0 else "failed"
        raise UserError(f"rank {rank} {fate}. The same command resumes from the last checkpoint.") from None
    except RendezvousError:
        raise UserError(
            f"the {nodes} machines did not meet. All need the same LEITAI_RUN, and to see {folder}."
        ) from None
    finally:
        Path(f"{meeting}.ranks").unlink(missing_ok=True)


def as_rank(work: Callable[[], None], on_gpu: bool) -> None:
    """Join the others, and work. Only the leader is heard, apart from errors."""
    # torchrun gives each rank a session of its own, which a signal to the run's process group would miss.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != int(os.environ[LAUNCHER_VARIABLE]):
        sys.exit(INTERRUPTED)
    rank, count = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    if on_gpu:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    if rank:
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115 - for the life of the process
    store = dist.FileStore(os.environ[MEETING_VARIABLE], count)
    dist.init_process_group("nccl" if on_gpu else "gloo", timeout=PATIENCE, world_size=count, rank=rank, store=store)
    try:
        work()
    except RuntimeError as error:
        if not (isinstance(error, dist.DistError) or "gloo" in str(error)):
            raise
        raise UserError(f"rank {rank} lost touch with the others") from None
    dist.destroy_process_group()
