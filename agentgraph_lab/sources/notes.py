"""What every reader says when it makes the same assumption."""


def zone(column: str, name: str) -> str:
    return f"Times in {column} are in {name}."


def local_times(column: str) -> str:
    return f"Times in {column} are local times as written, without their offsets from UTC."


def infinities(column: str) -> str:
    return f"Infinite values in {column} are treated as missing."


def durations(column: str) -> str:
    return f"Durations in {column} are counted in seconds."
