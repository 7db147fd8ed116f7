"""One real server on the embedded default."""

import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.contracts import CELL, call, calls
from tests.support.live import LiveSite


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("site"), JUDGECERT_JSON_LOGS="true") as site:
        site.start_from_a_grant()
        site.server = site.serve()
        site.one_token_for_all()
        site.headers = {"Authorization": f"Bearer {site.tokens['bot']}"}
        yield site


def test_metrics_count_decisions_and_grants(site):
    site.ok("bot", "/reflections", call(501))
    families = text_string_to_metric_families(site.http.get(f"{site.url}/metrics", headers=site.headers).text)
    found = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert found["judgecert_decisions_total", "flagged"] == found["judgecert_grants", "active"] == 1
    assert found["judgecert_decisions_total", "identity_mismatch"] == 0
    rules = (Path(__file__).parents[2] / "deploy" / "alerts.yml").read_text()
    assert set(re.findall(r"judgecert_\w+", rules)) <= {name for name, *_ in found}


def test_a_second_server_does_not_share_the_port(site):
    assert "Cannot listen" in site.run("serve", "--port", site.url.rpartition(":")[2], check=False).stderr


def test_errors_are_logged_as_json(site):
    assert site.http.get(f"{site.url}/login", headers={"Host": "elsewhere.example"}).status_code == 400
    assert "elsewhere.example" in json.loads(site.server.log.read_text().splitlines()[-1])["message"]


def test_schemathesis_finds_no_500_and_no_mismatch(site):
    names = dict(zip(["judge", "rubric", "facet", "surface"], CELL.split("/"), strict=True))
    (site.folder / "schemathesis.toml").write_text(
        "[parameters]\n" + "".join(f'{k} = "{v}"\n' for k, v in names.items())
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/api/v1/schema", "--checks", checks]
    command += ["--seed", "1", "--max-examples", "12", "--phases", "fuzzing", "--suppress-health-check", "all"]
    command += ["--header", f"Authorization: {site.headers['Authorization']}", "--generation-database", "none"]
    done = subprocess.run(
        command, cwd=site.folder, env=site.env | {"NO_PROXY": "127.0.0.1"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-4000:]
    selected, known, tested = re.search(r"Selected: (\d+)/(\d+)\s+Tested: (\d+)", done.stdout).groups()
    assert selected == known == tested != "0"


def test_a_chunked_request_under_way_is_answered_before_the_server_stops(site):
    body = json.dumps({"calls": calls(50, start=7000)}).encode()

    def slowly():
        yield body[:100]
        time.sleep(0.5)
        site.server.send_signal(signal.SIGTERM)
        time.sleep(0.5)
        yield body[100:]

    assert site.http.post(f"{site.url}/api/v1/calls", content=slowly(), headers=site.headers).json()["accepted"] == 50
    assert site.server.wait(30) == 0
