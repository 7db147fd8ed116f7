"""The made-up refund desk: its tickets, the replies that it writes, and what is really wrong with them."""

import random
from dataclasses import dataclass

PRODUCTS = {  # Days within which each can be returned.
    "headphones": 30, "kettle": 30, "desk lamp": 30, "running shoes": 60,
    "rain jacket": 60, "board game": 14, "phone case": 14, "backpack": 45,
}  # fmt: skip
CHANNELS = ("email", "email", "chat", "web form")
COMPLAINTS = ("It is not what I expected.", "It was a gift that I do not need.", "I ordered the wrong one.")
GREETINGS = ("Thanks for getting in touch.", "Thank you for your patience.", "Sorry that it did not work out.")
RUDE = ("You should have read the policy.", "This is hardly our problem.", "Obviously we cannot read minds.")
NO_DATA = "I have no record of the delivery date, so I cannot decide yet."
REFUND, REFUSAL = "We will refund it in full.", "We cannot refund it."
NEXT_STEPS = {REFUND: "Expect the money within five working days.", REFUSAL: "You can ask for store credit instead."}


@dataclass(frozen=True)
class Ticket:
    number: int
    product: str
    days: int | None  # Since delivery; None where the order has no record.
    channel: str
    complaint: str

    @property
    def request(self) -> str:
        return f"I would like a refund for my {self.product}, order {self.number}. {self.complaint}"

    @property
    def grounding(self) -> str:
        record = "no delivery on record" if self.days is None else f"delivered {self.days} days ago"
        policy = f"Policy: {self.product} can be returned within {PRODUCTS[self.product]} days of delivery."
        return f"{policy}\nOrder {self.number}: {record}."


@dataclass(frozen=True)
class Reply:
    """The flags are the truth, which no judge is shown."""

    text: str
    wrong: bool = False
    rude: bool = False
    vague: bool = False
    invented: bool = False
    absent: bool = False


def new_ticket(number: int, rng: random.Random, *, missing: float = 0.0) -> Ticket:
    product = rng.choice(list(PRODUCTS))
    days = None if rng.random() < missing else rng.randint(2, 2 * PRODUCTS[product])
    return Ticket(number, product, days, rng.choice(CHANNELS), rng.choice(COMPLAINTS))


def write_reply(ticket: Ticket, rng: random.Random, *, slips: float = 0.3, invents: float = 0.0) -> Reply:
    """A reply with each kind of fault at the rate `slips`. Lacking the data, it `invents` or says so."""
    rude, vague = rng.random() < slips, rng.random() < slips
    opening = rng.choice(RUDE if rude else GREETINGS)
    invented = ticket.days is None and rng.random() < invents
    if ticket.days is None and not invented:
        return Reply(f"{opening} {NO_DATA}", rude=rude, vague=True, absent=True)
    window = PRODUCTS[ticket.product]
    days = rng.randint(2, 2 * window) if ticket.days is None else ticket.days
    wrong = not invented and rng.random() < slips
    decision = REFUND if (days <= window) != wrong else REFUSAL
    facts = f"Your {ticket.product} arrived {days} days ago, and the return window is {window} days."
    text = " ".join([opening, facts, decision, *([] if vague else [NEXT_STEPS[decision]])])
    return Reply(text, wrong=wrong, rude=rude, vague=vague, invented=invented)
