"""A ceiling on each token's request rate. It is counted in each web process, so it costs no query."""

import time
from collections import Counter

from django.conf import settings

from core.errors import Refusal


class TooMany(Refusal):
    status = 429


class Throttle:
    def __init__(self) -> None:
        self.minute = 0
        self.requests: Counter[int] = Counter()

    def admit(self, token_id: int) -> None:
        minute, second = divmod(int(time.time()), 60)
        if minute != self.minute:
            self.minute, self.requests = minute, Counter()
        self.requests[token_id] += 1
        if self.requests[token_id] > (limit := settings.REQUESTS_PER_MINUTE):
            raise TooMany(
                "rate_limited", f"A token is limited to {limit:,} requests a minute.", retry_after=60 - second
            )


throttle = Throttle()
