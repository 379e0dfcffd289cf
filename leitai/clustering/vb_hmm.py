"""Variational Bayes over a hidden Markov model of speakers (Landini et al., 2022, section 2)."""

import math
from dataclasses import dataclass

import numpy as np

TRANSITION_FLOOR = 1e-8
# Lower likelihoods change nothing, and their products would be slow subnormal numbers.
LOG_LIKELIHOOD_FLOOR = -200.0
SETTLED = 1e-12


@dataclass(frozen=True)
class VbSettings:
    """The defaults are the RAMC baseline's."""

    acoustic_scale: float = 0.3  # Fa
    speaker_regularization: float = 17.0  # Fb
    loop_probability: float = 0.99
    smoothing: float = 5.0
    most_iterations: int = 40
    tolerance: float = 1e-6


def refine(
    features: np.ndarray, between: np.ndarray, labels: np.ndarray, settings: VbSettings
) -> tuple[np.ndarray, list[float]]:
    """Each window's posterior over the initial labels, (windows, speakers), and each iteration's lower bound.

    `features` (windows, size) vary as N(0, I) within a speaker, and with the variances `between` across speakers.
    """
    scale, loop = settings.acoustic_scale, settings.loop_probability
    ratio, speakers = scale / settings.speaker_regularization, labels.max() + 1
    projected = features * np.sqrt(between)
    constant = -scale * (np.square(features).sum() + features.size * math.log(2 * math.pi)) / 2
    posteriors = np.exp(settings.smoothing * (labels[:, None] == np.arange(speakers)))
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    priors = np.full(speakers, 1 / speakers)
    bounds: list[float] = []
    for _ in range(settings.most_iterations):
        variances = 1 / (1 + ratio * posteriors.sum(axis=0)[:, None] * between)
        means = ratio * variances * (posteriors.T @ projected)
        scores = scale * (projected @ means.T - (variances + means**2) @ between / 2)
        best = scores.max(axis=1, keepdims=True)
        likelihoods = np.exp(np.maximum(scores - best, LOG_LIKELIHOOD_FLOOR))

        # The chain is reversible, so the backward pass is the forward pass over reversed time.
        entering = (1 - loop) * priors + TRANSITION_FLOOR
        from_past = _predictions(likelihoods, priors + TRANSITION_FLOOR, loop, entering)
        from_future = _predictions(likelihoods[::-1], entering, loop, entering)[::-1]
        forward = from_past * likelihoods
        posteriors = forward * from_future / entering
        posteriors /= posteriors.sum(axis=1, keepdims=True)

        log_evidence = np.log(forward.sum(axis=1)).sum() + best.sum() + constant
        divergence = (variances + means**2 - np.log(variances) - 1).sum() / 2
        bounds.append(float(log_evidence - settings.speaker_regularization * divergence))
        priors = posteriors[0] + (1 - loop) * priors * (posteriors[1:] / from_past[1:]).sum(axis=0)
        priors /= priors.sum()
        if len(bounds) > 1 and bounds[-1] - bounds[-2] < settings.tolerance:
            break
    return posteriors, bounds


def _predictions(likelihoods: np.ndarray, initial: np.ndarray, loop: float, entering: np.ndarray) -> np.ndarray:
    """Each window's weights of the speakers, given the windows before it.

    A Python step for each window would be slow. So stretches of time advance side by side, each from a guess, and
    again from where the one before ended, until no start changes. The chain forgets, so that takes few passes.
    """
    windows, speakers = likelihoods.shape
    length = math.isqrt(windows - 1) + 1
    stretches = np.pad(likelihoods, ((0, -windows % length), (0, 0)), constant_values=1).reshape(-1, length, speakers)
    steps = np.ascontiguousarray(stretches.transpose(1, 2, 0))  # (length, speakers, stretches)
    weights = np.empty((length + 1, *steps.shape[1:]))
    weights[0] = initial[:, None]
    while True:
        for index, step in enumerate(steps):
            forward = weights[index] * step
            weights[index + 1] = forward * (loop / forward.sum(axis=0)) + entering[:, None]
        starts, ends = weights[0, :, 1:], weights[-1, :, :-1]
        if not (np.abs(starts - ends) > SETTLED * ends).any():
            return weights[:-1].transpose(2, 0, 1).reshape(-1, speakers)[:windows]
        starts[:] = ends
