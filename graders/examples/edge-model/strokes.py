"""Images of a row (0), a column (1) or a diagonal (2) near the middle, under noise."""
from typing import Any

import numpy


def sample(count: int) -> "tuple[Any, Any]":
    random = numpy.random.default_rng()
    labels = random.integers(3, size=count)
    images = random.normal(0, 0.3, (count, 8, 8))
    for image, label in zip(images, labels):
        line = numpy.outer(numpy.eye(8)[random.integers(3, 5)], numpy.ones(8))
        image += (line, line.T, numpy.eye(8))[label]
    return images.reshape(count, 64).astype("float32"), labels
