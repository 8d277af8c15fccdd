"""The GPU rows for ordered scatters, scatters of integers, and sparse rows."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch_rows import EAGER, SCATTERS, Peers, Row, Work, deterministic, floats, indexed

Pattern = Callable[[int], tuple[Tensor, Tensor]]  # the lengths of so many rows, and the column of each entry


def integer_histogram(count: int, choices: int) -> Row:
    def tensors() -> list[Tensor]:
        limits = ((9, count), (choices, count), (9, choices))
        return [torch.randint(limit, (size,), device="cuda") for limit, size in limits]

    def formula(x: Tensor, bins: Tensor, table: Tensor) -> Tensor:
        return table.index_add_(0, bins, x)

    return Row("integer_histogram", f"{count} into {choices}", tensors, formula, EAGER)


def ordered(graph: str, formula: Callable[..., Tensor], peers: Peers, count: int, choices: int, *width: int) -> Row:
    size = f"{' x '.join(map(str, (count, *width)))} into {choices}"
    return Row(graph, size, indexed((count, *width), count, choices, (choices, *width)), formula, peers)


def replace(x: Tensor, rows: Tensor, table: Tensor) -> Tensor:
    """Of equal indices the last wins only in PyTorch's deterministic mode. So the exact result is spelled out."""
    if x.dtype == torch.double:
        last = torch.full_like(table[:, 0], -1, dtype=torch.long)
        last.scatter_reduce_(0, rows, torch.arange(len(rows), device="cuda"), "amax")
        return torch.where(last[:, None] >= 0, x[last], table)
    return table.index_copy_(0, rows, x)


def greatest(x: Tensor, rows: Tensor, table: Tensor) -> Tensor:
    return table.scatter_reduce_(0, rows[:, None].expand_as(x) if x.ndim == 2 else rows, x, "amax")


def band(width: int) -> Pattern:
    """Equal rows, whose entries lie on diagonals in groups of three, as those of a stencil do."""

    def pattern(rows: int) -> tuple[Tensor, Tensor]:
        diagonals = torch.arange(width, device="cuda")
        offsets = diagonals // 3 * 1000 + diagonals % 3
        columns = (torch.arange(rows, device="cuda")[:, None] + offsets) % rows
        return torch.full((rows,), width, device="cuda"), columns.sort(1).values.flatten()

    return pattern


def power_law(rows: int) -> tuple[Tensor, Tensor]:
    """The row of rank r has 1 / r as many entries as the longest, which is full. The columns are random."""
    lengths = rows // (1 + torch.randperm(rows, device="cuda"))
    row_of_entry = torch.repeat_interleave(lengths)
    entries = row_of_entry * rows + torch.randint(rows, row_of_entry.shape, device="cuda")
    return lengths, entries.sort().values % rows


def compressed(starts: Tensor, columns: Tensor, values: Tensor) -> Tensor:
    return torch.sparse_csr_tensor(starts, columns, values, (len(starts) - 1,) * 2, check_invariants=False)


def cusparse(_: Row, tensors: list[Tensor]) -> Work:
    matrix, x = compressed(*tensors[:3]), tensors[3]
    return lambda: matrix @ x


def sparse(name: str, pattern: Pattern, rows: int, *width: int) -> Row:
    def tensors() -> list[Tensor]:
        lengths, columns = pattern(rows)
        starts = torch.cat([lengths.new_zeros(1), lengths.cumsum(0)])
        return [starts.int(), columns.int(), *floats((len(columns),), (rows, *width), (rows, *width))()]

    def formula(starts: Tensor, columns: Tensor, values: Tensor, x: Tensor, _: Tensor) -> Tensor:
        return compressed(starts, columns, values) @ x

    size = f"{' x '.join(map(str, (rows, *width)))}, {name}"
    return Row("sparse_matrix" if width else "sparse_vector", size, tensors, formula, {"cuSPARSE": cusparse})


ROWS = [
    integer_histogram(1 << 22, 3),
    integer_histogram(1 << 22, 1 << 20),
    ordered("replace_rows", replace, {"deterministic PyTorch": deterministic}, 16384, 30000, 768),
    ordered("greatest_rows", greatest, SCATTERS, 16384, 30000, 768),
    ordered("greatest_in_bins", greatest, SCATTERS, 1 << 22, 1024),
    sparse("5 in a row", band(5), 1 << 23),
    sparse("27 in a row", band(27), 1 << 21),
    sparse("999 in a row", band(999), 1 << 16),
    sparse("power law", power_law, 1 << 21),
    sparse("27 in a row", band(27), 1 << 19, 4),
    sparse("27 in a row", band(27), 1 << 19, 8),
    sparse("27 in a row", band(27), 1 << 19, 64),
    sparse("power law", power_law, 1 << 19, 64),
]
