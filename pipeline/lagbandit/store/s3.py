"""One set of S3 settings from the usual AWS variables, for both Arrow and Polars."""

import os
from dataclasses import dataclass, field

from pyarrow import fs

# Answers that waiting will not change.
REFUSALS = ("ACCESS_DENIED", "NO_SUCH_BUCKET", "INVALID_ACCESS_KEY_ID", "SIGNATURE_DOES_NOT_MATCH")


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


@dataclass(frozen=True)
class S3:
    """Without keys, each library follows AWS's own chain: a profile, then the machine's role."""

    region: str
    endpoint: str | None
    key: str | None
    secret: str | None = field(repr=False)
    token: str | None = field(repr=False)

    @classmethod
    def from_environment(cls, bucket: str) -> "S3":
        endpoint = _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
        region = _variable("AWS_REGION", "AWS_DEFAULT_REGION")
        return cls(
            region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket)),
            endpoint and endpoint.rstrip("/"),
            _variable("AWS_ACCESS_KEY_ID"),
            _variable("AWS_SECRET_ACCESS_KEY"),
            _variable("AWS_SESSION_TOKEN"),
        )

    def filesystem(self) -> fs.FileSystem:
        if self.key:
            os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
        return fs.S3FileSystem(
            region=self.region,
            endpoint_override=self.endpoint,
            access_key=self.key,
            secret_key=self.secret,
            session_token=self.token,
            connect_timeout=5,
            request_timeout=30,
            retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),  # `Folder` does the waiting
            allow_delayed_open=True,  # a small file is one request
        )
