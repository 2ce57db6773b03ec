"""Merged cells, which a sheet stores as one value and some empty cells."""

from typing import Any

Grid = list[list[Any]]
Range = tuple[tuple[int, int], tuple[int, int]]  # the first and last (row, column), from 0


def fill_merged(grid: Grid, ranges: list[Range]) -> int:
    """Copy each range's value into its other cells, and count the ranges that had any.

    Text does not spread along a row that has no number: that is a title, a header or a note. A
    column with no value of its own only widens its neighbour, and stays empty.
    """
    if not (grid and ranges):
        return 0
    is_used = [any(cell != "" for cell in cells) for cells in zip(*grid, strict=True)]
    room, n_filled = len(grid) * len(is_used), 0
    for (top, left), (bottom, right) in ranges:
        rows = grid[top : bottom + 1]
        columns = [j for j in range(left, min(right + 1, len(is_used))) if is_used[j]]
        if len(rows) * len(columns) < 2 or (value := rows[0][left]) == "":
            continue
        if (room := room - len(rows) * len(columns)) < 0:
            raise ValueError("its merged cells overlap")
        if isinstance(value, str) and {int, float}.isdisjoint(map(type, rows[0])):
            columns = [left]
        n_filled += len(rows) * len(columns) > 1
        for row in rows:
            for j in columns:
                row[j] = value if row[j] == "" else row[j]
    return n_filled
