"""Runs a row at ten times its size."""

from programs import Times, race_in_memory, race_kernel


def scale(program: str, *arguments: str) -> Times:
    """The peer is ten times the row itself. Prints how the peers in C++ and the memory of the whole process grow."""
    (small, small_bytes), (large, large_bytes) = (
        race_in_memory(each, *arguments) for each in (program, f"{program}_x10")
    )
    for name in large:
        print(f"  the time of {name} grows {large[name] / small[name]:.1f} times")
    print(f"  the peak memory grows {large_bytes / small_bytes:.1f} times")
    return {"weft": large["weft"], "ten-times-the-row": 10 * small["weft"]}


# The gigabytes of arguments that these kernels would have at ten times the size.
TOO_LARGE = {"atax": 10, "gemver": 8, "hdiff": 5.7}


def scale_kernel(name: str) -> Times:
    """The peer is the plain loop, also at ten times the size. Prints how the times of both grow."""
    if name in TOO_LARGE:
        print(f"  skipped: its arguments would take {TOO_LARGE[name]} GB, and a row may take about 3 GB")
        return {}
    small, large = race_kernel(name), race_kernel(name, "_x10")
    for contestant in large:
        print(f"  the time of {contestant} grows {large[contestant] / small[contestant]:.1f} times")
    return large
