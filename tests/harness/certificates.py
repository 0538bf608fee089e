"""Certificates for loopback."""

from pathlib import Path

from .programs import run


def certify(folder: Path, name: str) -> tuple[Path, Path]:
    """Makes a self-signed certificate for loopback. Returns its file and its key's."""
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    kind = "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"
    names = "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"
    run("openssl", "req", *kind, *names, "-out", cert, "-keyout", key)
    return cert, key
