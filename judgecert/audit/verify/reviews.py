"""Whether a certificate, a cut-over or a grant agrees with the entries that led to it."""

from datetime import datetime

from certification.rules.certificate import SIGNATURE_LASTS
from certification.stats.bridge import COMPANIONS_A_ROW
from core.ledger.faults import Fault, expect
from core.ledger.reading import Entry
from core.prose import count
from judgecert.audit.verify.certificates import terms_of
from judgecert.audit.verify.state import Candidacy, Cell


def check_review(candidacy: Candidacy, issued: Entry) -> int:
    """Check the soak, the frame and the outliers. Returns the entry at which the last counted row was drawn."""
    certificate, approval = issued.data, candidacy.approval
    if approval is None:
        raise Fault("The history does not hold a soak approval for it.")
    expect(not candidacy.declined, "An approver had declined this evidence.")
    expect(certificate["fingerprint"] == candidacy.opened.data["fingerprint"], "Its candidacy had another identity.")
    expect(certificate["soak_approval"]["by"] == approval.actor, f"The soak was approved by {approval.actor}.")
    for choice, unstated in (("method", 1), ("check_failures", False)):
        agreed = certificate.get(choice, unstated) == approval.data.get(choice, unstated)
        expect(agreed, f"Its {choice} is not what the soak was approved with.")
    same = all(certificate["soak"][figure] == approval.data[figure] for figure in ("n", "effective_n"))
    expect(same, "Its soak is not the one that was approved.")

    rows, frame = certificate["rows"], candidacy.frame
    for at, row in enumerate(rows):
        expect(frame[at : at + 1] == [row["response"]], f"Its row {at + 1} is not row {at + 1} of the recorded frame.")
    # Outliers are picked from what the frame was drawn from. For an inherited frame, nothing says how much that was.
    first = candidacy.draws[0].data
    wanted = terms_of(certificate).policy.key_outliers
    due = 0 if first["inherited_from"] else min(wanted, len(first["responses"]), certificate["soak"]["n"])
    reviewed = len({outlier["response"] for outlier in certificate["outliers"]})
    expect(reviewed >= due, f"It lists {count(reviewed, 'outlier')}, and its terms ask for {due}.")
    return max(draw.seq for draw in candidacy.draws if draw.data["start"] < max(1, len(rows)))


def check_grant(issued: Entry, certified: Entry, promoted: Entry | None) -> None:
    grant, certificate = issued.data, certified.data
    terms = terms_of(certificate)
    expect(grant["certificate"] == certificate["id"], "It does not rest on the cell's standing certificate.")
    expect(grant["fingerprint"] == certificate["fingerprint"], "It is for another identity than its certificate.")
    if promoted and promoted.seq > certified.seq:
        expect(issued.actor == promoted.actor, "It was not issued by whoever cut the successor over.")
    else:
        expect(issued.actor == certified.actor, "It was not issued by the approver who confirmed.")
    allowed = terms.reflection.requested and terms.inline and certificate["identity"]["scope"].get("grounding")
    expect(allowed, "The cell's terms and scope allow no grant.")
    expect(grant["max_retries"] == terms.reflection.max_retries, "Its retry cap is not the one in the terms.")


def check_bridge_drawn(drawn: Entry) -> None:
    rows, companions = [row["response"] for row in drawn.data["rows"]], drawn.data["companions"]
    expect(len(companions) == COMPANIONS_A_ROW * len(rows), f"It lacks {COMPANIONS_A_ROW} companions for each row.")
    expect(len({*rows, *companions}) == len(rows) + len(companions), "It draws a response twice.")
    expect(set(drawn.data["disagreements"]) <= set(companions), "One of its disagreements is no companion.")


def check_bridge(cell: Cell, candidacy: Candidacy, issued: Entry) -> None:
    stated, drawn = issued.data.get("bridge"), candidacy.bridge
    expect((stated is None) == (drawn is None), "It does not take the route that its soak approval fixed.")
    if stated is None or drawn is None:
        return
    rows, differing = ([one["response"] for one in stated[part]] for part in ("rows", "disagreements"))
    expect(rows == [row["response"] for row in drawn.data["rows"]], "Its bridge's rows are not the recorded ones.")
    expect(differing == drawn.data["disagreements"], "Its bridge's disagreements are not the recorded ones.")
    expect({*rows, *drawn.data["companions"]}.isdisjoint(candidacy.frame), "Its reserve overlaps its bridge.")
    for row, source in zip(stated["rows"], drawn.data["rows"], strict=True):
        signed = cell.certified.get(source["candidacy"], {}).get(row["response"], row["flagged"])
        same = set(signed) & set(row["labels"]) == set(row["flagged"])
        expect(same, f"Its bridge gives {row['response']} another verdict than the earlier certificate does.")


def check_cut_over(certified: Entry, revision: Entry) -> None:
    expect(certified.data["terms"] == revision.data["terms"], "Its certificate is for other terms than the cell's.")
    age = datetime.fromisoformat(revision.at) - datetime.fromisoformat(certified.data["issued_at"])
    expect(age <= SIGNATURE_LASTS, f"Its certificate was signed over {SIGNATURE_LASTS.days} days before.")
