"""What this machine can compute with."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from models.errors import UserError

if TYPE_CHECKING:
    import torch

# The device files of NVIDIA's driver, Jetson's, WSL's and ROCm's.
GPU_FILES = ("/dev/nvidiactl", "/dev/nvmap", "/dev/dxg", "/dev/kfd")


def torch_device(wanted: str = "auto") -> str:
    """`cuda`, `mps` or `cpu`: the one wanted, or the first of them that is present."""
    no_gpu = sys.platform == "linux" and not any(Path(file).exists() for file in GPU_FILES)
    if wanted == "cpu" or (wanted == "auto" and no_gpu):
        return "cpu"  # Importing torch to ask would double the time of a small run.
    import torch

    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if wanted == "auto":
        return next(device for device, found in present.items() if found)
    if not present[wanted]:
        raise UserError(
            f"The device is set to {wanted}, but torch {torch.__version__} finds none here. "
            'Set `device = "auto"` under [encoder] in newstape.toml, or install a torch that can.'
        )
    return wanted


def torch_dtype(device: str, precision: str) -> "torch.dtype":
    """Half precision where the hardware has it, unless `precision` is `full`."""
    import torch

    if precision == "full":
        return torch.float32
    if device != "cpu":
        return torch.float16
    features = torch.cpu.get_capabilities()
    native = features.get("avx512_bf16") or features.get("amx_bf16")
    return torch.bfloat16 if native else torch.float32


def cpu_threads() -> int:
    """The processors that this process may use, or OMP_NUM_THREADS if that is fewer."""
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(usable, int(limit))) if limit.isdecimal() else usable
