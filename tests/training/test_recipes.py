import pytest

from engine.training.presets import preset
from engine.training.recipes import default_name, described


@pytest.mark.parametrize(
    ("name", "dataset", "expected"),
    [
        ("handwriting", "mnist", "handwriting"),
        ("handwriting", "fashion-mnist", "fashion-mnist"),
        ("fashion-cnn", "shapes", "shapes"),
        ("lenet", "shapes", "shapes-lenet"),
    ],
)
def test_a_run_is_named_after_its_data(name, dataset, expected):
    assert default_name(preset(name, dataset=dataset)) == expected


def test_a_preset_speaks_of_digits_or_clothes_only_where_they_are():
    assert "digits" in str(described("handwriting", "mnist"))
    assert "digits" not in str(described("handwriting", "fashion-mnist"))
    assert "clothes" in str(described("fashion-cnn", "fashion-mnist-sample"))
    assert "clothes" not in str(described("fashion-cnn", "mnist"))
