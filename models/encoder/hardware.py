"""What this machine can compute with."""

from models.errors import UserError


def torch_device(wanted: str = "auto") -> str:
    """`cuda`, `mps` or `cpu`: the one wanted, or the first of them that is present."""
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


def cpu_has_bf16() -> bool:
    import torch

    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))
