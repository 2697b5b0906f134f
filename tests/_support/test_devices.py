import pytest
import torch

from stepline import InputError
from stepline._support.devices import _fastest_kind, torch_device


@pytest.fixture
def card(monkeypatch):
    """Pretends that a CUDA card is installed."""

    def card(is_available, fault=None):
        def ones(size, device):
            if fault and device.type == "cuda":
                raise RuntimeError(fault)
            return torch.zeros(size)

        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: is_available)
        monkeypatch.setattr(torch.mps, "is_available", lambda: False)
        monkeypatch.setattr(torch, "ones", ones)

    _fastest_kind.cache_clear()
    yield card
    _fastest_kind.cache_clear()


def test_a_working_card_is_taken(card):
    card(is_available=True)
    assert torch_device("auto") == torch.device("cuda")


def test_a_card_without_a_fitting_driver_is_passed_over(card):
    card(is_available=False)
    assert torch_device("auto") == torch.device("cpu")
    with pytest.raises(InputError, match="PyTorch finds no cuda"):
        torch_device("cuda")


def test_a_card_that_runs_no_kernel_is_passed_over_and_named(card, caplog):
    card(is_available=True, fault="no kernel image is available\nCompile with...")
    assert torch_device("auto") == torch.device("cpu")
    assert "runs on the CPU (no kernel image is available)" in caplog.text
    with pytest.raises(InputError, match=r"cuda cannot be used \(no kernel image"):
        torch_device("cuda")
