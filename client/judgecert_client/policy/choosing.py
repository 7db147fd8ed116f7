"""The policy itself: fitted, saved, loaded, and asked about each draft."""

import json
import logging
import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Self

from judgecert_client.policy.fitting import halves, scorecard_for, threshold_for
from judgecert_client.policy.report import Outcome, Report, report_on
from judgecert_client.policy.runs import PolicyError, Run, is_number
from judgecert_client.policy.scorecard import Scorecard, Signal, score
from judgecert_client.policy.signals import Signals, signals_of
from judgecert_client.results import Attempt, Draft, Request

log = logging.getLogger(__name__)

FORMAT = "judgecert-policy/1"
TOLERANCE, RANDOM_SHARE = 0.01, 0.05
LEAST_RANDOM_SHARE = 0.01  # Below this, the server would often suspend the grant for want of a sample.
FEWEST_RUNS = 50  # In each half.


@dataclass(frozen=True, kw_only=True)
class JudgingPolicy:
    """Says which drafts are worth a judge's call. Make one with `fit` or `load`."""

    signals: Scorecard
    skip_up_to: float | None  # A draft's score. None skips nothing.
    random_share: float
    report: Report | None = None  # On the runs that were held out.
    # The system's, which no seed in the program can tie to the requests, and which forked workers do not share.
    rng: random.Random = field(default_factory=random.SystemRandom, compare=False, repr=False)

    def __post_init__(self) -> None:
        _require_share("random_share", self.random_share, LEAST_RANDOM_SHARE)
        if self.skip_up_to is not None and not is_number(self.skip_up_to):
            raise PolicyError(f"`skip_up_to` must be a number or null, not {self.skip_up_to!r}.")

    @classmethod
    def fit(
        cls, runs: Iterable[Run], *, tolerance: float = TOLERANCE, random_share: float = RANDOM_SHARE, seed: int = 0
    ) -> Self:
        """Fit a policy on one half of the runs, and report on the other.

        It skips as much as it can while delivering at most `tolerance` more of all replies invalid and unmarked.
        """
        _require_share("tolerance", tolerance, 0)
        _require_share("random_share", random_share, LEAST_RANDOM_SHARE)
        fitting, held_out = halves(runs, random.Random(seed))
        if min(len(fitting), len(held_out)) < FEWEST_RUNS:
            raise PolicyError(
                f"Each half needs {FEWEST_RUNS} runs, and with groups kept whole they have {len(fitting)} and "
                f"{len(held_out)}. Log more: it takes a few thousand to skip much."
            )
        card = scorecard_for(fitting)
        policy = cls(signals=card, skip_up_to=threshold_for(card, fitting, tolerance), random_share=random_share)
        chances = [random_share if policy._skips(run.signals) else 1.0 for run in held_out]
        return replace(policy, report=report_on(held_out, chances, fitted_on=len(fitting)))

    def draws(self) -> bool:
        """Draw whether a request falls in the random share. Nothing about the request plays a part."""
        return self.rng.random() < self.random_share

    def picks(self, request: Request, draft: Draft, earlier: Sequence[Attempt] = ()) -> bool:
        """Say whether a draft outside the random share is to be judged. In any doubt it is."""
        try:
            return bool(request.irreversible) or not self._skips(signals_of(request, draft, earlier))
        except Exception:
            log.exception("The draft's signals cannot be read, so it is judged.")
            return True

    def save(self, path: str | PathLike[str]) -> None:
        document = {
            "format": FORMAT,
            "random_share": self.random_share,
            "skip_up_to": self.skip_up_to,
            "signals": {name: asdict(signal) for name, signal in self.signals.items()},
            "report": self.report and asdict(self.report),
        }
        Path(path).write_text(json.dumps(document, indent=2) + "\n")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            document = json.loads(Path(path).read_bytes())
            if not isinstance(document, dict) or document.get("format") != FORMAT:
                raise ValueError(f'this client reads a JSON object whose "format" is "{FORMAT}"')
            if report := document.get("report"):
                report = Report(**report | {name: Outcome(**report[name]) for name in ("always", "policy", "never")})
            signals = {name: Signal(**signal) for name, signal in document["signals"].items()}
            skip_up_to, random_share = document["skip_up_to"], document["random_share"]
            return cls(signals=signals, skip_up_to=skip_up_to, random_share=random_share, report=report)
        except KeyError as error:
            raise PolicyError(f"{path} is not a saved policy: it lacks the key {error}.") from error
        except (ValueError, TypeError, AttributeError) as error:
            raise PolicyError(f"{path} is not a saved policy: {error}") from error

    def _skips(self, signals: Signals) -> bool:
        return self.skip_up_to is not None and score(self.signals, signals) <= self.skip_up_to


def _require_share(name: str, value: float, least: float) -> None:
    if not is_number(value) or not least <= value <= 1:
        raise PolicyError(f"`{name}` must be a number from {least:g} to 1, not {value!r}.")
