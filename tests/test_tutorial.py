"""docs/tutorial.md, run as it is written."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support.live import free_port
from tests.support.migrated import FILE, ROOT, copy_migrated_database, own_environment

# A comment of one word after a command is something that the command must print.
PROMISE = re.compile(r"^(.+?) +# (\S+)$", re.MULTILINE)
FIX_THE_SEED = f"""python -c "import sqlite3
with sqlite3.connect('home/{FILE}') as site: site.execute('UPDATE judges_surface SET seed = 1')" """


def test_the_tutorial_leads_from_a_file_to_a_grant_and_on_to_a_successor(tmp_path):
    commands = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL))
    port = free_port()
    commands = commands.replace(":8000", f":{port}").replace("judgecert serve", f"judgecert serve --port {port}")
    script, promises = PROMISE.subn(r"\1 | tee printed.txt; grep -qF '\2' printed.txt", commands)
    script = script.replace("\nCELL=", f"\n{FIX_THE_SEED}\nCELL=")
    (tmp_path / "home").mkdir(mode=0o700)
    copy_migrated_database(tmp_path / "home" / FILE)
    shutil.copy(ROOT / "examples" / "tutorial" / "help_desk.py", tmp_path)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    with (tmp_path / "log").open("w") as log:
        shell = subprocess.Popen(
            ["bash", "-euxo", "pipefail", "-c", script],
            env=own_environment() | {"PATH": path, "no_proxy": "127.0.0.1"},
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            code = shell.wait(900)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    printed = (tmp_path / "log").read_text()
    assert (code, promises) == (0, 4), printed[-3000:]
    first, second = map(int, re.findall(r"reviewer labelled (\d+)", printed))
    assert 0 < second < first
