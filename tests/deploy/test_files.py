"""The files in deploy/, each read by the program that will read it in production."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

DEPLOY = Path(__file__).parents[2] / "deploy"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@needs("systemd-analyze")
def test_the_systemd_unit_is_valid(tmp_path):
    unit = (DEPLOY / "systemd" / "judgecert@.service").read_text()
    (tmp_path / "judgecert@serve.service").write_text(
        unit.replace("/opt/judgecert/bin/judgecert", shutil.which("true"))
    )
    done = run("systemd-analyze", "verify", tmp_path / "judgecert@serve.service")
    assert (done.returncode, "judgecert" in done.stderr) == (0, False), done.stderr


@needs("docker-compose")
def test_compose_takes_the_example_settings_once_they_have_a_password(tmp_path):
    shutil.copy(DEPLOY / "compose.yaml", tmp_path)
    example, config = (DEPLOY / "judgecert.env.example").read_text(), ("docker-compose", "config", "--format", "json")
    (tmp_path / ".env").write_text(example)
    assert "POSTGRES_PASSWORD" in run(*config, cwd=tmp_path).stderr

    (tmp_path / ".env").write_text(example.replace("POSTGRES_PASSWORD=", "POSTGRES_PASSWORD=made0up"))
    services = json.loads(run(*config, cwd=tmp_path, check=True).stdout)["services"]
    for name in ("web", "worker", "beat"):
        environment = services[name]["environment"]
        assert environment["DATABASE_URL"] == "postgresql://judgecert:made0up@postgres/judgecert"
        assert environment["JUDGECERT_TWO_PERSON"] == "true"
    assert [port["host_ip"] for service in services.values() for port in service.get("ports", ())] == ["127.0.0.1"]


@needs("promtool")
@pytest.mark.parametrize(
    ("alert", "series", "well", "unwell"),
    [
        ("JudgecertDown", 'up{job="judgecert"}', 1, 0),
        ("JudgecertJobsLag", "judgecert_job_lag_seconds", 5, 400),
        ("JudgecertJobsLag", "judgecert_jobs_failing", 0, 1),
        ("JudgecertSpotChecksLate", 'judgecert_queue_age_seconds{queue="monitoring"}', 9 * 86_400, 11 * 86_400),
        ("JudgecertGrantSuspended", 'judgecert_grants{status="suspended"}', 0, 1),
        ("JudgecertJudgeFailing", 'judgecert_grants_suspended{reason="judge_failing"}', 0, 1),
        ("JudgecertGrantUnmonitored", "judgecert_grants_unmonitored", 0, 1),
        ("JudgecertWebhookEndpointGone", "judgecert_webhook_endpoints_gone", 0, 1),
        ("JudgecertIdentityMismatch", 'judgecert_decisions_total{reason="identity_mismatch"}', 0, 1),
    ],
)
def test_an_alert_fires_only_once_its_metric_turns_bad(tmp_path, alert, series, well, unwell):
    firing = f'count(ALERTS{{alertname="{alert}", alertstate="firing"}}) or vector(0)'
    case = {
        "interval": "1m",
        "input_series": [{"series": series, "values": f"{well}+0x20 {unwell}+0x20"}],
        "promql_expr_test": [
            {"expr": firing, "eval_time": at, "exp_samples": [{"labels": "{}", "value": alerts}]}
            for at, alerts in (("20m", 0), ("33m", 1))
        ],
    }
    YAML().dump({"rule_files": [str(DEPLOY / "alerts.yml")], "tests": [case]}, tmp_path / "case.yml")
    done = run("promtool", "test", "rules", tmp_path / "case.yml")
    assert done.returncode == 0, done.stdout + done.stderr
