from median import median


def test_middle():
    assert median([1, 2, 3]) == 2
