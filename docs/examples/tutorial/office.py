import numpy as np


def batched(horizon: int, period: int = 50) -> np.ndarray:
    """Feedback is released together, every `period` rounds."""
    return -np.arange(1, horizon + 1) % period
