"""SI-SDR (Le Roux et al., 2019) and BSS Eval's SDR (Vincent et al., 2006). Signals are (sources, time)."""

import itertools

import numpy as np
import scipy.fft
import scipy.linalg

EPSILON = 1e-8
SILENT_DB = -80.0  # what the guard above makes of a silent reference or estimate
FILTER_TAPS = 512


def si_sdr_table(references: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """Each reference's score against each estimate, in dB, with the guards of the challenge's baseline."""
    wanted, found = (each - each.mean(axis=1, keepdims=True, dtype=np.float64) for each in (references, estimates))
    energies, products = np.square(wanted).sum(axis=1, keepdims=True), wanted @ found.T
    scales = products / (energies + EPSILON)
    kept = scales**2 * energies
    errors = np.maximum(np.square(found).sum(axis=1) - 2 * scales * products + kept, 0)
    return np.asarray(10 * np.log10(kept / (errors + EPSILON) + EPSILON))


def best_order(table: np.ndarray) -> list[int]:
    """For each row, its column in the assignment with the highest sum. There are no fewer columns than rows."""
    orders = np.array(list(itertools.permutations(range(table.shape[1]), len(table))))
    return list(orders[table[np.arange(len(table)), orders].sum(axis=1).argmax()].tolist())


def bss_sdr(references: np.ndarray, estimates: np.ndarray, mixture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each reference's SDR in its estimate, and in the mixture. As in mir_eval, the best mean SIR assigns them."""
    signals = np.concatenate([estimates, mixture[None]])
    own, together = _explained(_unit_energy(references), _unit_energy(signals))
    sdr, sir = (10 * np.log10(own / np.maximum(whole - own, 1e-15) + EPSILON) for whole in (1, together))
    return sdr[np.arange(len(sdr)), best_order(sir[:, :-1])], sdr[:, -1]


def _unit_energy(signals: np.ndarray) -> np.ndarray:
    signals = signals.astype(np.float64)
    return np.asarray(signals / np.maximum(np.linalg.norm(signals, axis=1, keepdims=True), 1e-30))


def _explained(references: np.ndarray, signals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The energy of each signal that a short filter gets from each reference, and from all of them at once."""
    size, taps = scipy.fft.next_fast_len(references.shape[1] + FILTER_TAPS, real=True), np.arange(FILTER_TAPS)
    wanted, found = scipy.fft.rfft(references, size), scipy.fft.rfft(signals, size)
    lags = taps[:, None] - taps
    blocks = [[row[lags] for row in scipy.fft.irfft(one.conj() * wanted, size)] for one in wanted]
    products = [scipy.fft.irfft(one.conj() * found, size)[:, :FILTER_TAPS].T for one in wanted]

    def energies(gram: np.ndarray, product: np.ndarray) -> np.ndarray:
        # Silence, or a pure tone, makes the matrix singular.
        gram[np.diag_indices_from(gram)] += 1e-11
        root = scipy.linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
        return np.asarray(np.square(scipy.linalg.solve_triangular(root, product, lower=True)).sum(axis=0))

    together = energies(np.block(blocks), np.concatenate(products))
    return np.stack([energies(blocks[k][k], product) for k, product in enumerate(products)]), together
