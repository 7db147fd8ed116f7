"""A private CA, made afresh, and a certificate from it for a server on loopback."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

AUTHORITY = x509.Name.from_rfc4514_string("CN=test authority")


def write_certificates(folder):
    """Write server.crt, which names 127.0.0.1 but not localhost, and server.key. Returns the path of ca.crt."""
    ca_key, key, now = (
        ec.generate_private_key(ec.SECP256R1()),
        ec.generate_private_key(ec.SECP256R1()),
        datetime.now(UTC),
    )

    def issue(name, subject, holder, *extensions):
        valid = now - timedelta(days=1), now + timedelta(days=1)
        draft = x509.CertificateBuilder(AUTHORITY, subject, holder.public_key(), x509.random_serial_number(), *valid)
        for extension in extensions:
            draft = draft.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        (folder / name).write_bytes(draft.sign(ca_key, SHA256()).public_bytes(Encoding.PEM))

    signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
    ca_id = x509.SubjectKeyIdentifier.from_public_key(ca_key.public_key())
    issue("ca.crt", AUTHORITY, ca_key, x509.BasicConstraints(True, None), signs_certificates, ca_id)
    issue(
        "server.crt",
        x509.Name.from_rfc4514_string("CN=127.0.0.1"),
        key,
        x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]),
        x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(ca_id),
    )
    (folder / "server.key").touch(0o600)
    (folder / "server.key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return folder / "ca.crt"
