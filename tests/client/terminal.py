"""Running `judgecert-client` in a process of its own."""

import itertools
import json
import os
import subprocess
import sys

from tests.support.contracts import contract

PROMPTS = (f"Check it, version {number}." for number in itertools.count())


class Terminal:
    """A folder that holds a contract with a prompt that is new to the server, and the settings to run the command."""

    def __init__(self, site, folder):
        self.site, self.folder, self.contract = site, folder, contract(prompt=next(PROMPTS))
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")} | {
            "JUDGECERT_URL": site.url,
            "JUDGECERT_TOKEN": site.token("bot"),
            "JUDGECERT_OPERATOR_TOKEN": site.token("ops"),
        }

    def start(self, command, *options, program=(sys.executable, "-m", "judgecert_client"), **env):
        (self.folder / "contract.json").write_text(json.dumps(self.contract))
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(
            [*program, command, "contract.json", *options], cwd=self.folder, env=self.env | env, **pipes
        )

    def run(self, command, *options, **env):
        process = self.start(command, *options, **env)
        lines = []
        for line in process.stdout:
            lines.append(line)
            if line.startswith("Waiting for the server to count"):
                self.site.wait()  # Which spares the job its rest.
        process.communicate(timeout=60)
        printed = "".join(lines)
        assert "Traceback" not in printed, printed
        return process.returncode, printed
