"""Draws the ratio of each row as a bar."""

from statistics import geometric_mean


def caption_without(peers: list[str]) -> str:
    """`peers` were timed, but have no part in the ratios."""
    exception = f", leaving out {' and '.join(peers)}" if peers else ""
    return f"The fastest peer's time over weft's{exception}. The line marks a tie."


def as_text(ratios: dict[str, float], caption: str) -> str:
    lines, width = [caption], max(28, 1 + max(map(len, ratios)))
    for name, ratio in (ratios | {"geometric mean": geometric_mean(ratios.values())}).items():
        bar = ("#" * min(round(20 * ratio), 60)).ljust(20)
        lines.append(f"{name:{width}}{ratio:5.2f} {bar[:20]}|{bar[20:]}")
    return "\n".join(lines)


def as_svg(ratios: dict[str, float], caption: str) -> str:
    left, pitch, top = 20 + 8 * max(map(len, ratios)), 22, 34
    unit, bottom = 420 / max(*ratios.values(), 1), top + pitch * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + 480}" height="{bottom + 8}" font-family="sans-serif"'
        ' font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="12" y="20">{caption}</text>',
    ]
    for index, (name, ratio) in enumerate(ratios.items()):
        y = top + pitch * index
        parts += [
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{name}</text>',
            f'<rect x="{left}" y="{y}" width="{unit * ratio:.0f}" height="16" fill="#4477aa"/>',
            f'<text x="{left + unit * max(ratio, 1) + 6:.0f}" y="{y + 13}">{ratio:.2f}</text>',
        ]
    return "\n".join([*parts, f'<path d="M{left + unit:.0f} {top - 4}V{bottom}" stroke="black"/>', "</svg>\n"])
