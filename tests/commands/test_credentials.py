"""Keys in the address of a store are refused before any connection is made, and are never quoted."""

import os

import pytest

SECRET = "hunter2xyz"


@pytest.mark.parametrize(
    "out",
    [
        f"s3://key:{SECRET}@bucket/x",
        f"s3://key:a/{SECRET}@bucket/x",
        f"s3://bucket/x?secret_key={SECRET}",
        f"ftp://me:{SECRET}@127.0.0.1/x",
        "s3://bucket/x",
    ],
)
def test_keys_in_out_or_in_the_endpoint(command, monkeypatch, out):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://me:{SECRET}@127.0.0.1:1")
    monkeypatch.setenv("OUT", out)
    for words in (["run", f"out={out}"], ["run", "out=${oc.env:OUT}"], ["worst-case", f"out={out}"]):
        refused = command("", *words, "learner=uniform", "horizon=10", "cluster=inline")
        assert refused.status == 2 and SECRET not in refused.out + refused.err
    assert SECRET not in command("status", out).err + command("run --cfg job", f"out={out}").out
    assert not os.listdir()
