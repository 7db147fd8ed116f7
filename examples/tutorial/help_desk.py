"""What docs/tutorial.md has in place of your product, your judge and your reviewers. All of it is made up.

`python help_desk.py results` prints a judge's results as CSV, and `python help_desk.py review CELL` is a simulated
reviewer who labels until the queue is empty.
"""

import csv
import os
import random
import re
import sys

import httpx

from judgecert_client import Cell, Judgement, Response

MODEL = "rules-1"
WINDOW = 30
PRODUCTS = ["kettle", "lamp", "jacket", "backpack", "board game"]
REFUND, REFUSAL = "We will refund it.", "It is too late for a refund."


def is_right(facts: str, reply: str, *, window: int = WINDOW) -> bool:
    days = int(re.findall(r"(\d+) days ago", facts)[0])
    return (reply == REFUND) == (days <= window)


def old_verdict(facts: str, reply: str) -> bool:
    """The first judge is too generous by two days."""
    return is_right(facts, reply, window=WINDOW + 2)


def new_judge(cell: Cell, response: Response) -> Judgement:
    """The judge after its prompt is mended."""
    right = is_right(response.grounding, response.output)
    return Judgement({"correct": right}, MODEL, "" if right else f"The window is {WINDOW} days.")


def print_results(count: int = 1000) -> None:
    chance, table = random.Random(1), csv.writer(sys.stdout)
    table.writerow(["id", "question", "answer", "reference", "correct", "reason", "judge_model"])
    for order in range(1, count + 1):
        days, slips = chance.randint(1, 60), chance.random() < 0.3
        question = f"Please refund the {chance.choice(PRODUCTS)} from order {order}."
        facts = f"Refunds are given for {WINDOW} days. It was delivered {days} days ago."
        reply = REFUND if (days <= WINDOW) != slips else REFUSAL
        passed = old_verdict(facts, reply)
        reason = "It follows the policy." if passed else "It is wrong about the refund window."
        table.writerow([f"ticket-{order}", question, reply, facts, passed, reason, MODEL])


def review(cell: str) -> None:
    headers, labelled = {"Authorization": f"Bearer {os.environ['JUDGECERT_TOKEN']}"}, 0
    with httpx.Client(base_url=f"{os.environ['JUDGECERT_URL']}/api/v1", headers=headers, timeout=60) as api:
        while (reply := api.post("/reviews/next", json={"cell": cell}).raise_for_status()).content:
            item = reply.json()
            label = "pass" if is_right(item["response"]["grounding"], item["response"]["output"]) else "fail"
            api.post(f"/reviews/{item['id']}", json={"labels": {"correct": label}}).raise_for_status()
            labelled += 1
    print(f"The simulated reviewer labelled {labelled} responses.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["results"]:
            print_results()
        case ["review", cell]:
            review(cell)
        case _:
            sys.exit(__doc__)
