"""Throw-away certificates."""

import trustme
from cryptography.hazmat.primitives import serialization

from tests.servers.process import HOST


def certify(directory):
    """Write a new CA's certificate and a loopback server's key and chain; return both paths."""
    directory.mkdir(parents=True, exist_ok=True)
    authority = trustme.CA()
    issued = authority.issue_cert(HOST, "localhost")
    # Kafka reads PKCS #8 keys only.
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    ca_file, server_file = directory / "ca.pem", directory / "server.pem"
    ca_file.write_bytes(authority.cert_pem.bytes())
    server_file.write_bytes(key + b"".join(pem.bytes() for pem in issued.cert_chain_pems))
    return ca_file, server_file
