import numpy as np

from uqbook.plots.digits import as_text, from_text, readings


def test_an_image_survives_as_text():
    images = np.random.default_rng(0).integers(256, size=(2, 1, 28, 28), dtype=np.uint8)
    np.testing.assert_array_equal([from_text(text) for text in as_text(images)], images[:, 0])


def test_a_reading_names_the_likely_classes_in_order_and_at_least_one():
    assert readings([[0.3, 0.1, 0.6], [0.0, 1.0, 0.0]]) == ["2 0", "1"]
    assert readings([[0.3, 0.3, 0.4]], least=0.5) == ["2"]
