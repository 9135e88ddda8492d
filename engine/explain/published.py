"""Test accuracies that others have published for the built-in datasets."""

from typing import NamedTuple


class Published(NamedTuple):
    method: str
    accuracy: float
    source: str


_LECUN = "LeCun et al., 1998, as listed on the MNIST home page"
_ZALANDO = "The benchmark table of github.com/zalandoresearch/fashion-mnist"
_FASHION = (
    Published("People with no fashion expertise (1,000 images)", 0.835, _ZALANDO),
    Published("Dense network", 0.883, _ZALANDO),
    Published("Two convolutions with pooling", 0.916, _ZALANDO),
    Published("Wide ResNet, 8.9 million parameters", 0.967, _ZALANDO),
)
PUBLISHED = {
    "mnist": (
        Published("Linear classifier", 0.88, _LECUN),
        Published("Nearest neighbours", 0.95, _LECUN),
        Published("Small convolutional network", 0.9922, "Keras's MNIST example"),
        Published("Deep convolutional network", 0.9965, "Cireșan et al., 2011, arXiv 1102.0183"),
    ),
    "fashion-mnist": _FASHION,
    "fashion-mnist-sample": _FASHION,
}
