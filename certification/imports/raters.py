"""Giving each of a file's raters a reviewer, so that nobody's labels pass for another's."""

import re
from collections.abc import Collection, Iterable, Sequence

from django.utils.text import slugify

from certification.imports.options import LabelOptions
from certification.imports.ratings import Rated
from core.accounts.access import require
from core.accounts.roles import Role
from core.accounts.users import add_user, find_user
from core.canonical import sha256
from core.errors import NotFound, Refusal
from core.models import User
from core.prose import count, listing, near, shorten
from judges.importers.spellings import is_nothing

UNNAMED = ""
# Narrower than a user's name may be, so that José and Jose in two files stay one reviewer.
PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@+-]{0,149}")
MOST_NAMED = 5
MOST_RATERS = 1000  # A column with more is surely something else.


def name_reviewers(rated: Sequence[Rated], options: LabelOptions) -> dict[str, str]:
    """Name the user for each rater of a file. Nothing is stored."""
    raters = list(dict.fromkeys(one.rater for one in rated)) or [UNNAMED] * bool(options.reviewer)
    for stranger in options.raters.keys() - raters:
        raise Refusal("unknown_rater", f"The file has no labels by {stranger!r}.{near(stranger, raters)}")
    names = {rater: options.raters.get(rater) or _user_name(rater) for rater in raters if not _is_unnamed(rater)}
    if options.reviewer and _one_reviewer_will_do(rated, names.values(), options):
        return dict.fromkeys(raters, options.reviewer)
    _check_apart(names, options)
    if len(names) == len(raters):
        return names
    if not options.reviewer:
        whose = "some of its labels" if names else "these labels"
        raise Refusal("no_reviewer", f"The file does not say who gave {whose}.", hint="Give --reviewer NAME.")
    return dict.fromkeys(raters, options.reviewer) | names


def _is_unnamed(rater: str) -> bool:
    return rater == UNNAMED or is_nothing(rater)


def _user_name(rater: str) -> str:
    if number := re.fullmatch(r"([0-9]{1,40})(\.0)?", rater):
        return f"rater-{number[1]}"
    name = rater if PLAIN_NAME.fullmatch(rater) else slugify(rater)
    return name.lower() if PLAIN_NAME.fullmatch(name) else f"rater-{sha256(ascii(rater))[:8]}"


def _one_reviewer_will_do(rated: Sequence[Rated], names: Collection[str], options: LabelOptions) -> bool:
    """Say whether the reviewer who was named may stand for all raters: nobody asked for more, and none overlap."""
    if options.raters or options.maps.get("rater") or any("@" in field for field in options.maps):
        return False
    by_question = {(one.label.response_id, one.label.dimension.name, one.rater) for one in rated}
    if len(by_question) > len({question[:2] for question in by_question}):
        return False
    reviewers = {name for name, user in _users().items() if user.holds(Role.REVIEWER)}
    return len(names) < 2 or not (options.add_reviewers or reviewers.issuperset(names))


def _check_apart(names: dict[str, str], options: LabelOptions) -> None:
    if len(names) > MOST_RATERS:
        detail = f"The file seems to name {len(names):,} raters, and the most is {MOST_RATERS:,}."
        raise Refusal(
            "too_many_raters", detail, hint="Name their column with --map rater=COLUMN, or none: --map rater="
        )
    first: dict[str, str] = {}
    for rater, name in names.items():
        other = first.setdefault(name, rater)
        if rater not in options.raters and rater.casefold().removesuffix(".0") != other.casefold().removesuffix(".0"):
            detail = f"The raters {shorten(other)!r} and {shorten(rater)!r} would both be the user {name!r}."
            raise Refusal("ambiguous_file", detail, hint="Say who each is with --rater RATER=USER.")


def find_reviewers(names: Collection[str], options: LabelOptions, *, actor: str) -> tuple[dict[str, User], list[str]]:
    """Find these users, or add them if that was asked for. Returns them by name, and the names of those added."""
    users = _users()
    missing = [name for name in dict.fromkeys(names) if name.lower() not in users]
    if missing == [options.reviewer] and not options.add_reviewers:
        find_user(missing[0], remedy=f"Give --add-reviewer, or run: judgecert user add {missing[0]} --role reviewer")
    if missing and not options.add_reviewers:
        some = [*missing[:MOST_NAMED], *[f"{len(missing) - MOST_NAMED} more"] * (len(missing) > MOST_NAMED)]
        detail = f"Each rater needs a reviewer, and the site lacks {count(len(missing), 'user')}: {listing(some)}."
        hint = "Give --add-reviewer, or say who each is with --rater RATER=USER."
        raise NotFound("unknown_user", detail, hint=hint)
    users |= {name.lower(): add_user(name=name, roles=[Role.REVIEWER], actor=actor) for name in missing}
    for name in names:
        require(users[name.lower()], [Role.REVIEWER])
    return {name: users[name.lower()] for name in names}, missing


def _users() -> dict[str, User]:
    return {user.name.lower(): user for user in User.objects.all()}


def parse_raters(options: Iterable[str]) -> dict[str, str]:
    """Read `--rater RATER=USER` options."""
    pairs = [option.rpartition("=") for option in options]
    if not all(rater and user for rater, _, user in pairs):
        raise Refusal("invalid_rater", "--rater takes RATER=USER, as in --rater 7=ann.")
    return {rater.strip(): user.strip() for rater, _, user in pairs}
