"""A throwaway certificate authority, with a certificate for a server and one for a client."""

import ipaddress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_PEM = serialization.Encoding.PEM


def make_certificates(folder, names=("localhost",)):
    """Paths: ca, server_cert, server_key, client_cert, client_key."""
    ca_key = ec.generate_private_key(ec.SECP256R1())
    paths = {"ca": folder / "ca.pem"}
    signing = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    paths["ca"].write_bytes(_sign("ca", ca_key, ca_key, x509.BasicConstraints(True, None), signing))
    hosts = [*map(x509.DNSName, names), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    for role in ("server", "client"):
        key = ec.generate_private_key(ec.SECP256R1())
        files = {
            f"{role}_cert": _sign(role, key, ca_key, x509.SubjectAlternativeName(hosts)),
            f"{role}_key": key.private_bytes(
                _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            ),
        }
        for name, pem in files.items():
            paths[name] = folder / f"{name}.pem"
            paths[name].write_bytes(pem)
    return SimpleNamespace(**paths)


def _sign(name, key, ca_key, *extensions):
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        x509.Name.from_rfc4514_string("CN=ca"),
        x509.Name.from_rfc4514_string(f"CN={name}"),
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(days=1),
        now + timedelta(days=1),
    )
    for extension in (
        *extensions,
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
    ):
        builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
    return builder.sign(ca_key, hashes.SHA256()).public_bytes(_PEM)
