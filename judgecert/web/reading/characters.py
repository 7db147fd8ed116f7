"""Escaping text, and spelling out the characters that a browser would not draw."""

import re
from html import escape

# Controls, zero-width spaces, overrides of direction, halves of surrogate pairs, and tags, which can carry whole
# sentences unseen. Joiners and one variation selector at a time are left alone, since scripts and emoji need them.
UNDRAWN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff\U000e0000-\U000e007f]+"
    "|[\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef]{3,}"
)
FIRST_TAG = 0xE0000
MOST_BADGES = 500


def visible(text: str) -> str:
    """Return text as HTML in which every character can be seen."""
    badged = UNDRAWN.sub(lambda run: f'<span class="undrawn">{_spelt(run)}</span>', escape(text), MOST_BADGES)
    return UNDRAWN.sub(_spelt, badged)


def _spelt(run: re.Match[str]) -> str:
    return "".join(map(_name, map(ord, run[0])))


def _name(code: int) -> str:
    return escape(chr(code - FIRST_TAG)) if 0x20 <= code - FIRST_TAG < 0x7F else f"[U+{code:04X}]"
