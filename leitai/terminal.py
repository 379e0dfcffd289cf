"""Tables for a terminal, where a Chinese character takes two columns."""

import unicodedata


def aligned(rows: list[list[str]], gap: int = 2) -> str:
    def width(cell: str) -> int:
        return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in cell)

    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for first, *others in rows:
        cells = [" " * (room - width(cell)) + cell for cell, room in zip(others, widths[1:], strict=True)]
        lines.append((" " * gap).join([first + " " * (widths[0] - width(first)), *cells]).rstrip())
    return "\n".join(lines)
