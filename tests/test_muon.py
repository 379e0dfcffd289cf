import pytest
import torch
from torch import nn

from leitai.training.muon import Muon, orthogonalized, suits_muon


@pytest.mark.parametrize("shape", [(16, 64), (64, 16)])
def test_singular_values_become_about_one(shape):
    matrix = torch.randn(shape, generator=torch.manual_seed(0)) * torch.logspace(-4, -3, shape[1])
    values = torch.linalg.svdvals(orthogonalized(matrix))
    assert values.min() > 0.65 and values.max() < 1.25
    assert not orthogonalized(torch.zeros(shape)).any()


def test_a_convolution_moves_as_torchs_muon_moves_its_matrix():
    torch.manual_seed(0)
    ours = nn.Parameter(torch.zeros(16, 4, 3, 3).to(memory_format=torch.channels_last))
    theirs = nn.Parameter(torch.zeros(16, 36))
    optimizers = [
        Muon([ours], rate=0.1, momentum=0.9, decay=0.5, bf16=False),
        torch.optim.Muon([theirs], lr=0.1, momentum=0.9, weight_decay=0.5, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(4):
        theirs.grad = torch.randn(16, 36)
        ours.grad = theirs.grad.reshape_as(ours).clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours.flatten(1) - theirs).norm() < 0.05 * theirs.norm()


def test_first_and_last_layers_are_left_to_adamw():
    layers = [nn.Conv2d(1, 16, 3), nn.Conv2d(16, 32, 3), nn.Linear(256, 10)]
    assert [suits_muon(layer.weight) for layer in layers] == [False, True, False]
    assert not any(suits_muon(layer.bias) for layer in layers)
