"""Finding responses by their output alone, where their other parts were left out or read differently."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from core.sql import one_of
from judges.models import Call, Response
from judges.scales import as_text


def responses_by_output(calls: QuerySet[Call], outputs: Iterable[Any]) -> dict[str, list[Response]]:
    """Find those of the calls' responses that have one of these outputs. The database knows only their lengths."""
    wanted, found = {as_text(output) for output in outputs if output}, defaultdict(list)
    responses = Response.objects.filter(one_of("length", set(map(len, wanted))), pk__in=calls.values("response"))
    for response in responses.iterator() if wanted else ():
        if (output := as_text(response.parts["output"] or "")) in wanted:
            found[output].append(response)
    return dict(found)
