"""TLS, client certificates, and the refusal to serve in the open."""

import grpc
import pytest

from harness import BUILD, pb, refused, run, wait_until
from harness.api import Stub
from harness.certificates import certify
from harness.server import CHANNEL_OPTIONS


def list_sites(server, trusted, identity=()):
    own = [path.read_bytes() for path in reversed(identity)]
    credentials = grpc.ssl_channel_credentials(trusted.read_bytes(), *own)
    with grpc.secure_channel(server.address, credentials, CHANNEL_OPTIONS) as channel:
        return Stub(channel).ListSites(pb.ListSitesRequest(), timeout=30)


def test_certificate_is_reloaded(start_server, tmp_path):
    (cert, key), (new_cert, new_key) = certify(tmp_path, "old"), certify(tmp_path, "new")
    server = start_server("--tls-cert", cert, "--tls-key", key)
    list_sites(server, cert)
    with refused("UNAVAILABLE"):
        server.call("ListSites")
    with refused("UNAVAILABLE"):
        list_sites(server, new_cert)

    new_key.replace(key)
    new_cert.replace(cert)

    def accepted():
        try:
            return list_sites(server, cert) is not None
        except grpc.RpcError:
            return False

    wait_until(accepted)


def test_client_certificates(start_server, tmp_path):
    (cert, key), friend, stranger = (certify(tmp_path, name) for name in ["server", "a", "b"])
    server = start_server("--tls-cert", cert, "--tls-key", key, "--tls-client-ca", friend[0])
    list_sites(server, cert, friend)
    for identity in [(), stranger]:
        with refused("UNAVAILABLE"):
            list_sites(server, cert, identity)


def test_unusable_files_stop_the_start(tmp_path, new_store):
    (cert, key), (_, other_key) = certify(tmp_path, "a"), certify(tmp_path, "b")

    def said(cert, key):
        options = "--listen", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key
        done = run(BUILD / "scoiid", *new_store(), *options, check=False)
        assert done.returncode == 1
        return done.stderr

    assert "No such file" in said(tmp_path / "missing", key)
    assert "not the certificate's" in said(cert, other_key)
    key.chmod(0o644)
    assert "chmod 600" in said(cert, key)


TLS = "--tls-cert c --tls-key k"


@pytest.mark.parametrize(
    ("options", "allowed"),
    [
        ("--listen 127.8.8.8:1", True),
        ("--listen [::1]:1", True),
        ("--listen localhost:1", True),
        ("--listen 0.0.0.0:1", False),
        ("--listen [::]:1", False),
        ("--listen 0.0.0.0:1 --tokens t", False),
        (f"--listen 0.0.0.0:1 {TLS}", False),
        (f"--listen 0.0.0.0:1 {TLS} --tokens t", True),
        (f"--listen 0.0.0.0:1 {TLS} --tls-client-ca a", True),
        ("--listen 0.0.0.0:1 --insecure", True),
        ("--listen 0.0.0.0:1 --insecure-metrics", False),
        ("--metrics 0.0.0.0:1", False),
        ("--metrics 0.0.0.0:1 --insecure-metrics", True),
    ],
)
def test_only_loopback_is_open(options, allowed):
    """With --version the options are judged and nothing is bound."""
    done = run(BUILD / "scoiid", *options.split(), "--version", check=False)
    assert done.returncode == (0 if allowed else 2)
    assert ("--insecure" in done.stderr) != allowed
