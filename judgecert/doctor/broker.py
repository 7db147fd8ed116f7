from urllib.parse import parse_qs, urlsplit

from django.conf import settings

from core.prose import count
from judgecert.doctor.findings import Findings, fail, ok, warn

PING_SECONDS = 3


def check() -> Findings:
    if not settings.REDIS_URL:
        yield ok("None is set, so `judgecert serve` runs the jobs itself.")
        return
    from judgecert import celery

    celery.require_trusted_broker()
    address = urlsplit(settings.REDIS_URL)
    with celery.impatient_connection() as connection:
        try:
            is_beating = connection.default_channel.client.exists(celery.BEAT_KEY)
        except Exception as error:
            yield fail(f"Redis cannot be used: {error}", "Check that it runs, and REDIS_URL's address and password.")
            return
        checking = parse_qs(address.query).get("ssl_cert_reqs", [""])[-1].lower()
        if checking.endswith("none"):
            yield warn("Redis's certificate is not verified.", "Replace ssl_cert_reqs with ssl_ca_certs in REDIS_URL.")
        else:
            yield ok(f"Redis at {address.hostname}{', over verified TLS' if checking else ''}.")
        if workers := celery.app.control.ping(timeout=PING_SECONDS, connection=connection):
            yield ok(f"{count(len(workers), 'worker')} answered.")
        else:
            yield fail("No worker answered.", "Run `judgecert worker`, with this REDIS_URL.")
    if is_beating:
        yield ok("Beat is running.")
    else:
        yield fail("Beat is not running, so spot checks and retries wait.", "Run one `judgecert beat`.")
