"""An exponential for kernels. The C library's would keep their loops scalar."""

from companion._utils.compilation import allow_in_kernel

MAX_EXPONENT = 40.0  # exp(-40) is below the rounding error of 1.


@allow_in_kernel
def approximate_exp(z: float) -> tuple[float, float]:
    """Return a numerator and a denominator of exp(z), with z clipped to ±40.

    They are the 16th power of the [5/5] Padé approximant of exp(z / 16).
    """
    t = (
        MAX_EXPONENT if z > MAX_EXPONENT else -MAX_EXPONENT if z < -MAX_EXPONENT else z
    ) / 16
    even = 1 + t * t * (1 / 9 + t * t * (1 / 1008))
    odd = t * (1 / 2 + t * t * (1 / 72 + t * t * (1 / 30240)))
    return (even + odd) ** 16, (even - odd) ** 16
