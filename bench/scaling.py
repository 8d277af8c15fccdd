"""Runs a row at ten times its size."""

from programs import Times, race_in_memory


def scale(program: str, *arguments: str) -> Times:
    """The peer is ten times the row itself. Prints how the peers in C++ and the memory of the whole process grow."""
    (small, small_bytes), (large, large_bytes) = (
        race_in_memory(each, *arguments) for each in (program, f"{program}_x10")
    )
    for name in large:
        print(f"  the time of {name} grows {large[name] / small[name]:.1f} times")
    print(f"  the peak memory grows {large_bytes / small_bytes:.1f} times")
    return {"weft": large["weft"], "ten-times-the-row": 10 * small["weft"]}
