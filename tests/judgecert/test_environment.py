import pytest
from django.core.exceptions import ImproperlyConfigured

from judgecert import environment

VERIFIED = "ssl_cert_reqs=required&ssl_check_hostname=true"


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("", ""),
        ("redis://:a%2Fb@one/0", "redis://:a%2Fb@one/0"),
        ("rediss://one/0;rediss://two", f"rediss://one/0?{VERIFIED};rediss://two?{VERIFIED}"),
        ("rediss://one?ssl_check_hostname=false", "rediss://one?ssl_check_hostname=false&ssl_cert_reqs=required"),
        ("rediss://one?ssl_cert_reqs=CERT_NONE", "rediss://one?ssl_cert_reqs=CERT_NONE"),
    ],
)
def test_every_redis_over_tls_is_verified_but_for_what_its_address_waives(given, used):
    assert environment.broker(given) == used


def test_an_address_that_cannot_be_read_is_refused_without_quoting_its_password(tmp_path):
    with pytest.raises(ImproperlyConfigured, match="ssl_cert_reqs must be required or none, not 'off'"):
        environment.broker("rediss://one?ssl_cert_reqs=off")
    for read in (
        lambda: environment.broker("redis://:hunter/2@one/0"),
        lambda: environment.database("postgresql://user:hunter/2@one/site", tmp_path),
    ):
        with pytest.raises(ImproperlyConfigured, match=r"_URL cannot be read.*%2F") as refusal:
            read()
        assert "hunter" not in str(refusal.value)
