"""Cavg and EER, which treat every (utterance, label) pair as a detection trial, as NIST's language evaluations do."""

import numpy as np

TARGET_PRIOR = 0.5


def detection_scores(log_posteriors: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """`log_posteriors` is (utterances, classes); a row of NaN is a missing answer, and fails all of its trials.

    `cavg` decides at the Bayes threshold and `min_cavg` at the best single one; both are costs from 0 to 1.
    `eer` is a percentage over all trials. Classes that no utterance has are left out.
    """
    present, labels = np.unique(labels, return_inverse=True)
    if len(present) < 2:
        return {}
    is_target = labels[:, None] == np.arange(len(present))
    missing = np.isnan(log_posteriors).any(axis=1, keepdims=True)
    ratios = log_likelihood_ratios(np.nan_to_num(log_posteriors[:, present]))
    ratios = np.where(missing, np.where(is_target, -np.inf, np.inf), ratios)

    # Cavg = mean over targets of [P·miss + (1 - P)·mean over other classes of false alarm], as a sum over trials.
    prior = np.where(is_target, TARGET_PRIOR, (1 - TARGET_PRIOR) / (len(present) - 1))
    costs = prior / np.bincount(labels)[labels][:, None] / len(present)
    miss_costs, alarm_costs = _error_curves(ratios, is_target, costs)
    return {
        "cavg": float(costs[is_target != (ratios > 0)].sum()),
        "min_cavg": float((miss_costs + alarm_costs)[_reachable(ratios)].min()),
        "eer": equal_error_rate(ratios, is_target),
    }


def equal_error_rate(scores: np.ndarray, is_target: np.ndarray) -> float:
    """A percentage."""
    misses, alarms = _error_curves(scores, is_target, 1 / np.where(is_target, is_target.sum(), (~is_target).sum()))
    return 100 * float(np.interp(0, misses - alarms, misses))


def log_likelihood_ratios(log_posteriors: np.ndarray) -> np.ndarray:
    """Each class against the mean of the others."""
    classes = log_posteriors.shape[1]
    others = [np.logaddexp.reduce(np.delete(log_posteriors, k, axis=1), axis=1) for k in range(classes)]
    return np.asarray(log_posteriors - np.stack(others, axis=1) + np.log(classes - 1))


def _error_curves(ratios: np.ndarray, is_target: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weighted misses and false alarms, from accepting every trial to accepting none. Ties move together."""
    _, ranks = np.unique(ratios.ravel(), return_inverse=True)
    misses = np.bincount(ranks, (weights * is_target).ravel()).cumsum()
    rejected = np.bincount(ranks, (weights * ~is_target).ravel()).cumsum()
    return np.append(0, misses), rejected[-1] - np.append(0, rejected)


def _reachable(ratios: np.ndarray) -> slice:
    """No threshold accepts or rejects a missing answer's trials, which are the curves' two ends."""
    return slice(1, -1) if np.isinf(ratios).any() else slice(None)
