"""The transducer's loss, pruned (Kuang et al., 2022): a simple joiner finds the few units that matter at each frame."""

import torch
import torch.nn.functional as F
from torch import Tensor

from leitai.models.u2pp import U2pp
from leitai.recognition.k2_backend import import_k2
from leitai.recognition.network import TRANSDUCER_CONTEXT

UNITS_KEPT = 5
TEXT_ONLY_WEIGHT = 0.25
SIMPLE_WEIGHT = 0.5
# Until the simple joiner has found the alignments, the pruned loss would learn from wrong ones.
WARMUP_SHARE, FIRST_PRUNED_WEIGHT = 0.1, 0.1
# At most one unit a frame, as the search has it.
TOPOLOGY = "modified"


def transducer_loss(
    model: U2pp, encoded: Tensor, lengths: Tensor, targets: Tensor, counts: Tensor, progress: float = 1.0
) -> Tensor:
    """Summed over the batch."""
    k2, head = import_k2(), model.transducer
    assert head is not None
    heard = head.from_frames(encoded)
    predicted = head.predict(F.pad(targets, (TRANSDUCER_CONTEXT, 0)).unfold(1, TRANSDUCER_CONTEXT, 1))
    boundary = F.pad(torch.stack([counts, lengths], dim=1), (2, 0))
    shared = {"symbols": targets, "termination_symbol": 0, "boundary": boundary, "rnnt_type": TOPOLOGY}
    scores = {"am": model.simple_joiner["frames"](encoded), "lm": model.simple_joiner["text"](predicted)}
    with torch.autocast(encoded.device.type, enabled=False):
        simple, occupancies = k2.rnnt_loss_smoothed(
            **{name: each.float() for name, each in scores.items()},
            **shared,
            lm_only_scale=TEXT_ONLY_WEIGHT,
            am_only_scale=0.0,
            reduction="none",
            return_grad=True,
        )
        ranges = k2.get_rnnt_prune_ranges(*occupancies, boundary, min(UNITS_KEPT, targets.shape[1] + 1))
    logits = head.join(*k2.do_rnnt_pruning(heard, predicted, ranges))
    with torch.autocast(encoded.device.type, enabled=False):
        pruned = k2.rnnt_loss_pruned(logits.float(), ranges=ranges, **shared, reduction="none")
    early = max(1 - progress / WARMUP_SHARE, 0)
    # Pruning may leave an utterance no path.
    total: Tensor = (SIMPLE_WEIGHT + (1 - SIMPLE_WEIGHT) * early) * simple[simple.isfinite()].sum()
    return total + (1 - (1 - FIRST_PRUNED_WEIGHT) * early) * pruned[pruned.isfinite()].sum()
