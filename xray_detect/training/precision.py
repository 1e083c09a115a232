"""Which number format a machine trains fastest in."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import torch
from timm.optim import muon
from torch import Tensor, nn


def fastest_precision(accelerator: str) -> str:
    if accelerator != "cpu" and torch.cuda.is_available():
        return "bf16-mixed" if torch.cuda.is_bf16_supported(False) else "16-mixed"
    capabilities = torch.cpu.get_capabilities()
    has_bf16 = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return "bf16-mixed" if has_bf16 else "32-true"


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """They slow training down. Left on, SciPy's KDTree crashes on repeated points."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def run_muon_in(precision: str) -> None:
    """timm's always orthogonalises in bf16. Emulated, that takes most of a step's time."""
    dtype = torch.bfloat16 if "bf16" in precision else torch.float32
    muon.zeropower_via_newtonschulz = partial(muon.zeropower_via_newtonschulz, dtype=dtype)


class _Fp32OnCpuConv(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


def avoid_slow_bf16_kernels(network: nn.Module) -> None:
    """oneDNN's bf16 gradients of strided or wide depthwise layers are up to 50 times slower."""
    for layer in network.modules():
        depthwise = type(layer) is nn.Conv2d and layer.groups == layer.in_channels > 1
        if depthwise and (layer.stride != (1, 1) or layer.kernel_size != (3, 3)):
            layer.__class__ = _Fp32OnCpuConv
