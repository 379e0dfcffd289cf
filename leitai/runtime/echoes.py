"""Sharper masks from a room's echoes, which give each source its own pattern at two microphones, bin by bin.

This is one step of the complex angular central Gaussian mixture (Ito et al., 2016), with the masks as its prior.
"""

import numpy as np

# Only frames that a source clearly owns should define its pattern.
OWNERSHIP_POWER = 4
FLOOR = 0.01


def sharpened(masks: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """(sources, frames, bins) and (2, frames, bins), at a level of 1 -> masks."""
    # Close microphones hear nearly the same, so their difference is raised to the first one's level.
    first, difference = spectra[0], spectra[1] - spectra[0]
    levels = [np.sqrt(np.square(np.abs(each)).mean(axis=0)) + 1e-9 for each in (first, difference)]
    difference = difference * (levels[0] / levels[1])
    cross = first * difference.conj()
    products = np.stack([np.square(np.abs(first)), np.square(np.abs(difference)), cross.real, cross.imag])
    power = products[0] + products[1] + 1e-9
    sums = np.einsum("stf,ptf->psf", masks**OWNERSHIP_POWER, products / np.sqrt(power))
    own, other, real, imaginary = sums / (sums[0] + sums[1] + 1e-20)
    own, other = own + FLOOR, other + FLOOR
    inverse = np.stack([other, own, -2 * real, -2 * imaginary]) / np.sqrt(own * other - real**2 - imaginary**2)
    # The root of the likelihood, since the masks have heard the same evidence.
    weighted = masks / (np.einsum("psf,ptf->stf", inverse, products / power) + 1e-9)
    return np.asarray(weighted / weighted.sum(axis=0), np.float32)
