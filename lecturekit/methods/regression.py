"""What the regression methods return."""

from lecturekit import tables
from lecturekit.estimate import ContrastEstimate, result
from lecturekit.numerics.inputs import Array


@result
class RegressionEstimate(ContrastEstimate):
    """A `ContrastEstimate` of the coefficients of a regression.

    Attributes
    ----------
    fitted, residuals : ndarray
        The regression function at the estimate, and ``y`` minus that, for each row given.
    """

    fitted: Array
    residuals: Array


@result
class LeastSquaresEstimate(RegressionEstimate):
    """A `RegressionEstimate` by least squares. With classical errors, its intervals use t.

    Attributes
    ----------
    sigma : float
        The residual standard deviation: the root of the weighted sum of squares over n - d.
    """

    sigma: float

    def _summary(self) -> dict[str, str]:
        return super()._summary() | {"sigma": tables.figure(self.sigma)}
