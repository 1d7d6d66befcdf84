"""From a fit's responses to the chance that it is right."""

from dataclasses import dataclass

import numpy as np

from lineament.arrays import Buffer, Floats, seal_weights
from lineament.backends.cpu.compiler import clamp, exponential, kernel
from lineament.shapes.scheme import POINTS

_LARGEST_LOG_ODDS = 30.0

f32 = np.float32


@dataclass(frozen=True, eq=False)
class Confidence:
    """Logistic regressions on the tracking stages' responses, calibrated on good and bad fits."""

    weights: Floats
    """`(69, tracking stages * 68)`: a row for each landmark, then one for the whole face."""
    biases: Floats

    def __post_init__(self) -> None:
        seal_weights("the confidence weights", self.weights, POINTS + 1, None)
        seal_weights("the confidence biases", self.biases, POINTS + 1)

    @staticmethod
    def unsure(stages: int) -> "Confidence":
        """One that always says a half, for a model that is not calibrated yet."""
        return Confidence(
            weights=np.zeros((POINTS + 1, stages * POINTS), f32),
            biases=np.zeros(POINTS + 1, f32),
        )

    def of(self, responses: Floats) -> tuple[float, Floats]:
        """The chance that a fit lies on a face, and that each landmark shows and is in its place.

        `responses` is the fit's `(stages, 68)`, and ends with the tracking stages.
        """
        chances = _logistics(responses.ravel(), self.weights, self.biases)
        return float(chances[-1]), chances[:-1]


@kernel
def _logistics(responses: Buffer, weights: Buffer, biases: Buffer) -> Buffer:
    """One chance for each row of `weights`, from as many of the last responses as a row is long."""
    roots = np.sqrt(responses[-weights.shape[1] :])  # roots spread out the low values that matter
    chances = np.empty(len(biases), f32)
    limit = f32(_LARGEST_LOG_ODDS)
    for row in range(len(biases)):
        log_odds = biases[row]
        for index in range(len(roots)):
            log_odds += weights[row, index] * roots[index]
        chances[row] = 1 / (1 + exponential(clamp(-log_odds, -limit, limit)))
    return chances
