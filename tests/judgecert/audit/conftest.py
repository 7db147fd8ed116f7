import itertools
import sys

import pytest

from judgecert.cli import main


@pytest.fixture(autouse=True)
def _own_signing_key(settings, tmp_path):
    settings.SIGNING_KEY_FILE = tmp_path / "keys" / "signing-key"


@pytest.fixture
def verify(monkeypatch, capsys, tmp_path):
    """Run the command on a path, bytes or lines. Unlike `cli`, it opens no database, so a query would fail."""

    def run(export, *options):
        if isinstance(export, list | bytes):
            data, export = export if isinstance(export, bytes) else "".join(export).encode(), tmp_path / "given.jsonl"
            export.write_bytes(data)
        monkeypatch.setattr(sys, "argv", ["judgecert", "verify", *map(str, [export, *options])])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed, code = capsys.readouterr(), stopped.value.code
        return (1, code) if isinstance(code, str) else (code, printed.out + printed.err)

    return run


@pytest.fixture
def export(cli, tmp_path):
    """Export by the command, and return the file's path."""
    paths = (tmp_path / f"export-{number}.jsonl" for number in itertools.count())

    def run(*options):
        path = next(paths)
        assert cli("export", "-o", path, *options) == (0, "")
        return path

    return run
