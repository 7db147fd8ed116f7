from datetime import timedelta

from grants.outcomes.job import REST
from tests.grants.monitoring.support import label_owed
from tests.support.contracts import CELL, call

USAGE = {"producer": {"cost": 0.04, "seconds": 3}, "judge": {"cost": 0.01, "seconds": 1}}
RETRIES = 100_000  # Added to a draft's number, it numbers the retry.


def retry_of(number, *, bad=False, flagged=False, **fields):
    return call(number + RETRIES, bad=bad, flagged=flagged, retry_of=f"call-{number}", **fields)


def reflected(numbers, *, gamed=False, **fields):
    """Every other draft is bad. The judge flags those, and passes their retries, which are bad only if it is gamed."""
    drafts = [call(number, **fields) for number in numbers]
    return drafts + [retry_of(number, bad=gamed, **fields) for number in numbers if number % 2]


def live_a_day(api, clock, calls):
    """Report a day's calls, and label their spot checks."""
    api.report(calls)
    clock.shift(timedelta(days=1))
    api.wait()
    label_owed(api)


def outcomes(api, clock, path=f"/cells/{CELL}"):
    """Read the outcomes once nothing is left to count."""
    api.wait()
    while (found := api.ok("aud", f"{path}/outcomes"))["stale"]:
        clock.shift(REST)
        api.wait()
    return found
