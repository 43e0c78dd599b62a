import pytest
from median import median


def test_odd_count():
    assert median([9, 1, 5]) == 5


def test_even_count():
    assert median([1, 2, 4, 9]) == 3


def test_no_values():
    with pytest.raises(ValueError):
        median([])
