from typing import Iterator

from strokes import sample


def cases() -> "Iterator[dict[str, str]]":
    images, labels = sample(300)
    yield {"name": "labels 300 new images", "stdout": " ".join(map(str, labels)),
           "stdin": "".join(" ".join(f"{pixel:.2f}" for pixel in image) + "\n" for image in images)}
