"""LDA and PLDA: from embeddings to a space in which speakers are Gaussians of unit variance."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from leitai.errors import UserError
from leitai.files import replacing

# The baseline's ridge of 0.01 is for vectors of unit length.
LDA_RIDGE = 0.01
PLDA_ITERATIONS = 10
VARIANCE_FLOOR = 1e-6
BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Backend:
    """LDA between two length normalisations, then a PLDA that whitens the variation within a speaker."""

    embedding_mean: np.ndarray
    lda: np.ndarray  # (embedding size, size)
    lda_mean: np.ndarray
    plda_mean: np.ndarray
    plda_transform: np.ndarray  # a row for each output
    between: np.ndarray  # the outputs' variances across speakers, largest first

    def unit_vectors(self, embeddings: np.ndarray) -> np.ndarray:
        blocks = np.split(embeddings, range(BLOCK_ROWS, len(embeddings), BLOCK_ROWS))
        centred = (block.astype(np.float64) - self.embedding_mean for block in blocks)
        return np.concatenate([unit(unit(block) @ self.lda - self.lda_mean) for block in centred])

    def whitened(self, unit_vectors: np.ndarray) -> np.ndarray:
        return np.asarray((unit_vectors - self.plda_mean) @ self.plda_transform.T)

    @classmethod
    def estimate(cls, embeddings: np.ndarray, speakers: np.ndarray, size: int) -> "Backend":
        """Keeps `size` dimensions, or as many as the speakers' means span."""
        labels = np.unique(speakers, return_inverse=True)[1]
        mean = embeddings.mean(axis=0, dtype=np.float64)
        vectors = unit(embeddings - mean)
        counts, means, scatter = _statistics(vectors, labels)
        between = np.cov(means.T, aweights=counts, bias=True)
        rows = _diagonalized(between, scatter / len(vectors) + LDA_RIDGE * np.eye(len(mean)))[1]
        lda = rows[: min(size, max(len(counts) - 1, 2))].T
        lda_mean = (vectors @ lda).mean(axis=0)
        return cls(mean, lda, lda_mean, *estimate_plda(unit(vectors @ lda - lda_mean), labels))

    def save(self, path: Path) -> None:
        with replacing(path) as temporary:
            temporary.write_bytes(safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in asdict(self).items()}))

    @classmethod
    def load(cls, path: Path) -> "Backend":
        try:
            return cls(**safetensors.numpy.load(path.read_bytes()))
        except safetensors.SafetensorError as error:
            raise UserError(f"{path} is damaged ({error}). Copy the model folder again.") from None


def estimate_plda(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two-covariance model, by EM (Sizov et al., 2014): its mean, its transform and the variances between speakers.

    Each iteration works where both covariances are diagonal, so no speaker needs a matrix of its own.
    """
    counts, means, scatter = _statistics(vectors, labels)
    centre, floor = means.mean(axis=0), VARIANCE_FLOOR * np.eye(vectors.shape[1])
    within = between = np.cov(vectors.T) / 2 + floor
    for _ in range(PLDA_ITERATIONS):
        variances, transform = _diagonalized(between, within)
        back, observed = np.linalg.inv(transform), (means - centre) @ transform.T
        doubts = variances / (1 + counts[:, None] * variances)
        voices = counts[:, None] * doubts * observed
        errors = observed - voices
        between = back @ (voices.T @ voices + np.diag(doubts.sum(axis=0))) @ back.T / len(counts)
        within = (scatter + back @ (errors.T * counts @ errors + np.diag(counts @ doubts)) @ back.T) / len(vectors)
        within += floor
    variances, transform = _diagonalized(between, within)
    return centre, transform, variances


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))


def label_means(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many vectors each label from 0 up has, and their mean."""
    counts = np.bincount(labels)
    sums = np.add.reduceat(vectors[np.argsort(labels, kind="stable")], counts.cumsum() - counts)
    return counts, sums / counts[:, None]


def _statistics(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counts, means = label_means(vectors, labels)
    return counts, means, vectors.T @ vectors - means.T * counts @ means


def _diagonalized(between: np.ndarray, within: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows that make `within` the identity and `between` diagonal, after that diagonal, largest first."""
    whitening = np.linalg.inv(np.linalg.cholesky(within))
    variances, axes = np.linalg.eigh(whitening @ between @ whitening.T)
    return np.maximum(variances[::-1], 0), axes.T[::-1] @ whitening
