"""The `judgecert-client` command."""

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import NoReturn

from judgecert_client.cli.arguments import parser
from judgecert_client.cli.commands import Commands
from judgecert_client.client import Client
from judgecert_client.connection import ServerError
from judgecert_client.scoring.faults import Outage
from judgecert_client.scoring.progress import one_line

RESUME = "Every verdict so far is kept, and nothing else was recorded as one. Run the command again to go on."
HINTS = {
    None: "Check that the server is up, and that JUDGECERT_URL is its address. Any verdicts so far are kept.",
    401: "Check JUDGECERT_TOKEN, and JUDGECERT_OPERATOR_TOKEN if it is set.",
    403: (
        "Reading responses needs an operator's token, and reporting scores a producer's. Give JUDGECERT_TOKEN both "
        "roles, or set it to the producer's and JUDGECERT_OPERATOR_TOKEN to the operator's."
    ),
}


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    options = parser().parse_args(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A job that is cancelled stops as Ctrl-C does.
    sys.exit(run(options))


def run(options: Namespace) -> int:
    """Run a command, print why if it cannot finish, and return its exit code."""
    try:
        with Client() as client:
            commands = Commands(client, options)
            return 0 if (commands.try_edits() if options.command == "try" else commands.score()) else 1
    except KeyboardInterrupt:
        _complain("Interrupted.", _resume(options))
        return 130
    except BrokenPipeError:  # Such as under `| head`. The exit would flush the pipe, and fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Outage as outage:
        _complain(str(outage), _resume(options))
    except ServerError as error:
        _complain(str(error), HINTS.get(error.status, "") if error.status or error.__cause__ else "")
    except ValueError as error:  # A contract, a judge or a setting that cannot be used.
        _complain(str(error))
    return 1


def _resume(options: Namespace) -> str:
    return f"{RESUME} Leave out --again, which would start over." if getattr(options, "again", False) else RESUME


def _complain(*lines: str) -> None:
    print(*(one_line(line) for text in lines for line in text.splitlines()), sep="\n", file=sys.stderr)
