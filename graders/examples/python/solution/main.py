def to_km(miles: float) -> float:
    """A mile is about 1.609 km."""
    return miles * 1.609


if __name__ == "__main__":
    print(f"{to_km(float(input('Miles: '))):.1f} km")
