"""Credentials, certificates, retries and errors, against a server on loopback that can misbehave."""

import datetime
import ipaddress
import os
import pickle
import re
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

import lagbandit
from support.internals import Folder, local_copies, main, s3
from support.sweep_tools import ROOT, assert_identical, make_bucket, plain_scan, s3_variables

FIXTURE = ROOT / "tests" / "fixtures" / "format-2"
SWEEP = "run learner=exp3 delays=none arms=2 horizon=256 seeds=5 checkpoints=4 cluster=inline"


class Front:
    """Stands before moto, notes who asks, and answers with whatever error `refusal` gives."""

    def __init__(self):
        self.moto = DomainDispatcherApplication(create_backend_app)
        self.callers = set()
        self.refusal = lambda method: None

    def __call__(self, request, respond):
        key = re.search(r"Credential=([^/]*)", request.get("HTTP_AUTHORIZATION", ""))
        self.callers.add((key and key[1], request.get("HTTP_X_AMZ_SECURITY_TOKEN")))
        if not (refusal := self.refusal(request["REQUEST_METHOD"])):
            return self.moto(request, respond)
        status, code = refusal
        respond(f"{status} Refused", [("Content-Type", "application/xml")])
        body = f"<Error><Code>{code}</Code><Message>No.</Message></Error>"
        return [] if request["REQUEST_METHOD"] == "HEAD" else [body.encode()]


@contextmanager
def serving(front, tls=None):
    server = make_server("127.0.0.1", 0, front, threaded=True, ssl_context=tls)
    (thread := threading.Thread(target=server.serve_forever, args=[0.05])).start()
    try:
        yield f"127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()


def point_at(endpoint, monkeypatch):
    for name, value in s3_variables(endpoint).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def front(monkeypatch):
    """Its `out` holds the fixture, and this process has yet to hear from it."""
    front = Front()
    with serving(front) as front.address:
        point_at(f"http://{front.address}", monkeypatch)
        monkeypatch.delenv("AWS_CA_BUNDLE", raising=False)
        make_bucket(os.environ)
        front.out = f"s3://results/{uuid.uuid4().hex}"
        folder = Folder(front.out)
        for path in filter(os.path.isfile, FIXTURE.rglob("*")):
            folder.write(str(path.relative_to(FIXTURE)), path.read_bytes())
        monkeypatch.setattr(s3, "_answered", set())
        monkeypatch.setattr(s3, "FIRST_PATIENCE", 0.1)
        front.callers.clear()
        yield front


def assert_loads(out):
    assert_identical(lagbandit.load(out, everything=True).traces, plain_scan(FIXTURE))


@pytest.mark.parametrize(("keys", "caller"), [(False, ("lab", "lab-token")), (True, ("test", None))])
def test_every_request_has_the_same_keys(front, tmp_path, keys, caller):
    (tmp_path / "credentials").write_text(
        "[lab]\naws_access_key_id = lab\naws_secret_access_key = s\naws_session_token = lab-token\n"
        "[default]\naws_access_key_id = home\naws_secret_access_key = s\naws_session_token = home-token\n"
    )
    variables = os.environ | {
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "credentials"),
        "AWS_CONFIG_FILE": str(tmp_path / "config"),
        "AWS_PROFILE": "lab",
    }
    for name in ["AWS_SESSION_TOKEN", *([] if keys else ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])]:
        del variables[name]
    code = f"import lagbandit; assert len(lagbandit.load({front.out!r}).traces.collect())"
    subprocess.run([sys.executable, "-c", code], env=variables, check=True)  # Arrow reads profiles only once
    assert front.callers == {caller}


@pytest.fixture
def profile(front, tmp_path, monkeypatch):
    """The file of settings of an AWS profile, which is in use."""
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "lab")
    for name in "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_PROFILE":
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "config"


def test_a_worker_gets_the_keys_of_a_profile_that_only_the_command_has(front, profile):
    profile.write_text("[profile lab]\naws_access_key_id = lab\naws_secret_access_key = s%\n")
    sent = pickle.dumps(Folder(front.out))
    profile.unlink()
    pickle.loads(sent).write("note", b"from a worker")
    assert front.callers == {("lab", None)}


def test_a_profile_with_a_role_is_named_before_any_request(front, profile, command):
    profile.write_text("[profile lab]\nrole_arn = arn:aws:iam::123456789012:role/r\nsource_profile = home\n")
    refused = command("status", front.out)
    assert refused.status == 2 and "role_arn" in refused.err and not front.callers


def test_traces_past_the_memory_for_them_need_no_second_request(front, monkeypatch):
    monkeypatch.setattr(local_copies, "MEMORY", 0)
    traces = lagbandit.load(front.out, everything=True).traces
    front.refusal = lambda method: (403, "AccessDenied")
    assert_identical(traces, plain_scan(FIXTURE))


def test_a_busy_server_is_waited_for_from_the_first_request(front):
    calm = time.monotonic() + 1
    front.refusal = lambda method: time.monotonic() < calm and (503, "SlowDown")
    assert_loads(front.out)
    assert time.monotonic() > calm


@pytest.mark.parametrize(
    ("refusal", "named"),
    [((400, "ExpiredToken"), "token has expired"), ((403, "InvalidAccessKeyId"), "Check the keys, or")],
)
@pytest.mark.parametrize("command", ["status {}", SWEEP + " out={}"], ids=["reading", "writing"])
def test_a_refusal_is_named_at_once(front, refusal, named, command, capsys):
    front.refusal = lambda method: refusal
    assert main(command.format(front.out).split()) == 2
    assert named in capsys.readouterr().err


@pytest.mark.slow
def test_verdicts_come_from_a_bucket_that_cannot_be_written_to(front, capsys):
    front.refusal = lambda method: method == "PUT" and (403, "AccessDenied")
    assert main(["report", front.out, "--bound", "tiny=-T"]) == 1
    shown = capsys.readouterr()
    assert "tiny" in shown.out and "Report:" not in shown.out and "report is not written" in shown.err


def test_an_endpoint_without_a_scheme_is_https_and_takes_the_users_certificate(
    front, tmp_path, monkeypatch, capsys
):
    point_at(front.address, monkeypatch)
    assert main(["status", front.out]) == 2
    assert "http://" in capsys.readouterr().err
    certificate, key = self_signed(tmp_path)
    with serving(front, (certificate, key)) as address:
        point_at(address, monkeypatch)
        assert main(["status", front.out]) == 2
        assert "Set AWS_CA_BUNDLE" in capsys.readouterr().err
        monkeypatch.setenv("AWS_CA_BUNDLE", certificate + ".absent")
        assert main(["status", front.out]) == 2
        assert "no such file" in capsys.readouterr().err
        monkeypatch.setenv("AWS_CA_BUNDLE", certificate)
        assert_loads(front.out)
        Folder(front.out).write("note", b"written")
        assert Folder(front.out).read("note") == b"written"


def self_signed(folder):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "certificate").write_bytes(certificate.public_bytes(pem))
    (folder / "key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return str(folder / "certificate"), str(folder / "key")
