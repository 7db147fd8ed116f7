"""The lessons' curves as an SVG, with a panel for each kind of change."""

from collections.abc import Iterator

from benchmarks.reflection.lessons import CHANGE, JOBS, PLOTTED, Curve

LEFT, TOP, WIDTH, HEIGHT, GAP = 52, 84, 380, 240, 56
# Told apart by their dashes as well as by their colours.
STROKES = dict(
    zip(PLOTTED, [("#6b7280", "2 3"), ("#c2410c", "7 3"), ("#a16207", "9 3 2 3"), ("#1d4ed8", "none")], strict=True)
)


def svg(curves: dict[str, dict[str, Curve]]) -> str:
    width, height = LEFT + len(curves) * (WIDTH + GAP) - GAP // 2, TOP + HEIGHT + 48
    title = "First drafts with a slip, by kind of lesson (simulated)"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img"'
        ' font-family="sans-serif" font-size="13" fill="#111827">',
        f'<title>{title}</title><rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="22" font-size="15" font-weight="bold">{title}</text>',
    ]
    for place, memory in enumerate(PLOTTED):
        x = LEFT + 205 * place
        parts += [_line(memory, f"{x},42 {x + 34},42"), _text(x + 40, 46, memory, "start")]
    for place, (change, memories) in enumerate(curves.items()):
        parts += [f'<g transform="translate({LEFT + place * (WIDTH + GAP)} {TOP})">', *_panel(change, memories), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _panel(change: str, memories: dict[str, Curve]) -> Iterator[str]:
    yield _text(0, -10, change, "start")
    for share in (0, 0.25, 0.5, 0.75, 1):
        yield f'<path d="M0 {_y(share)}h{WIDTH}" stroke="#e5e7eb"/>' + _text(-6, _y(share) + 4, f"{share:.0%}", "end")
    for job in range(0, JOBS + 1, JOBS // 4):
        yield _text(_x(job), HEIGHT + 18, str(job), "middle")
    yield f'<path d="M{_x(CHANGE)} 0v{HEIGHT}" stroke="#9ca3af"/>' + _text(WIDTH / 2, HEIGHT + 38, "Job", "middle")
    for memory in PLOTTED:
        yield _line(memory, " ".join(f"{_x(job)},{_y(y)}" for job, y in enumerate(memories[memory].smoothed, 1)))


def _line(memory: str, points: str) -> str:
    colour, dashes = STROKES[memory]
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"/>'


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{text}</text>'


def _x(job: int) -> float:
    return round(WIDTH * job / JOBS, 1)


def _y(share: float) -> float:
    return round(HEIGHT * (1 - share), 1)
