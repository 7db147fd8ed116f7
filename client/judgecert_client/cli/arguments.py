"""What the command takes."""

from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from textwrap import fill

from judgecert_client.scoring.scorer import CONCURRENCY, PATIENCE

SETTINGS = """\
environment:
  JUDGECERT_URL, JUDGECERT_TOKEN   the server, and a token: an operator's to try,
                                   and also a producer's to score
  JUDGECERT_OPERATOR_TOKEN         the operator's, if the two are separate
  OPENAI_BASE_URL, OPENAI_API_KEY  the model's endpoint, unless --judge is given

If a command is interrupted, run it again: it goes on where it stopped."""
COMMANDS = {
    "try": "Score the labelled responses under an edited contract, and see what it fixes and breaks. Practice only.",
    "score": "Score what the server wants of a staged or newly applied judge, and print the next step.",
}


def parser() -> ArgumentParser:
    top = ArgumentParser(
        "judgecert-client",
        description="Run a contract's judge for a judgecert server.",
        epilog=SETTINGS,
        formatter_class=RawDescriptionHelpFormatter,
    )
    commands = top.add_subparsers(dest="command", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=purpose,
            description=fill(purpose, 80),
            epilog=SETTINGS,
            formatter_class=RawDescriptionHelpFormatter,
        )
        add = command.add_argument
        add("contract", metavar="CONTRACT", help="the contract's file")
        add("--cell", help="judge/rubric/facet/surface; by default the only cell, or all that the contract changes")
        add("--judge", metavar="MODULE:FUNCTION", help="your own judge, plain or async; by default GroundedJudge")
        add("--concurrency", type=_positive, default=CONCURRENCY, metavar="N", help="calls at once (%(default)s)")
        patience = "how long to wait out an outage or a rate limit (%(default)g)"
        add("--patience", type=_positive, default=PATIENCE, metavar="SECONDS", help=patience)
        if name == "try":
            add("--again", action="store_true", help="start a new trial, even if this edit has been tried")
    return top


def _positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) <= 10**6):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1,000,000")
    return int(text)
