"""Template filters. Only `reading` gives HTML, which it has sanitised."""

import json
from datetime import datetime
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

from django import template
from django.urls import reverse

from core import prose
from judgecert.web.reading.parts import Reading, read_response
from judges.scales import LabelScale, NumberScale, Scale, as_text

register = template.Library()
register.filter(prose.words)
register.filter(prose.odds)
register.filter("bar", prose.percent)


@register.filter
def percent(share: float | None, places: int = 0) -> str:
    return "undefined" if share is None else f"{share:.{places}%}"


@register.filter
def span(rate: Any) -> str:
    """Write a rate's range. A certificate holds its rates as mappings."""
    bounds = rate if isinstance(rate, dict) else vars(rate)
    return prose.span(bounds["lower"], bounds["upper"])


@register.filter
def passing(scale: Scale) -> str:
    """Say which of a scale's scores pass."""
    if isinstance(scale, NumberScale):
        side = "more" if scale.higher_is_better else "less"
        return f"at {scale.mark:.15g} or {side}, on a scale of {scale.min:.15g} to {scale.max:.15g}"
    return f"on {prose.listing(scale.passing, 'or') if isinstance(scale, LabelScale) else as_text(scale.passing)}"


@register.filter
def rounded(number: float | None) -> str:
    """Write an estimate or an amount to three digits, with no exponent."""
    if number is None:
        return "–"
    return f"{Decimal(f'{number:.3g}'):,f}".replace("-", "−")


@register.filter
def whole(number: float) -> str:
    """Write an estimated count, which is no more exact than three digits."""
    return rounded(round(number))


@register.filter
def readable(value: Any) -> str:
    """Text as it is, and JSON indented, also when it came inside a string."""
    if isinstance(value, str):
        if not value.lstrip().startswith(("{", "[")):
            return value
        try:
            parsed = json.loads(value)
            pretty = json.dumps(parsed, indent=2, ensure_ascii=False)
        except (ValueError, RecursionError):
            return value
        # Only the spacing may change: a reviewer must see repeated keys and numbers as they were written.
        return pretty if "".join(pretty.split()) == "".join(value.split()) else value
    return json.dumps(value, indent=2, ensure_ascii=False).removesuffix(".0")


@register.filter
def reading(parts: Any) -> Reading:
    """Lay out a response, given as a mapping or as a model with the same fields."""
    return read_response(dict(parts))


@register.filter
def is_web_address(url: str) -> bool:
    try:
        return url.lower().startswith(("http://", "https://")) and bool(urlsplit(url).netloc)
    except ValueError:
        return False


@register.filter
def moment(text: str) -> datetime:
    return datetime.fromisoformat(text)


@register.filter
def cell_url(name: str, page: str = "cell") -> str:
    return reverse(page, args=name.split("/"))


@register.filter
def name_parts(cell: str) -> dict[str, str]:
    return dict(zip(("judge", "rubric", "facet", "surface"), cell.split("/"), strict=False))


@register.filter
def holds(user: Any, roles: str) -> bool:
    return bool(user.is_authenticated and user.holds(*roles.split()))
