"""Files under an S3 prefix. This is the only S3 client: every read and write has its settings and retries."""

import logging
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from pyarrow import fs

from lagbandit.errors import InputError, ReadOnlyError, StoreError
from lagbandit.store import aws_profile

log = logging.getLogger("lagbandit")
T = TypeVar("T")

PATIENCE = 120.0  # seconds to wait for a server that is busy, or that answered before and has gone away
FIRST_PATIENCE = 2.0  # for one that has never answered, whose address may well be wrong

# Errors that waiting will not mend, as Arrow words them, and what to do about each.
REFUSALS = {
    "ExpiredToken|TokenRefreshRequired": "The session token has expired. Renew it and run the command again.",
    "InvalidToken": "Check AWS_SESSION_TOKEN.",
    "INVALID_ACCESS_KEY_ID|SIGNATURE_DOES_NOT_MATCH": "Check the keys, or AWS_PROFILE.",
    "ACCESS_DENIED": "Check the keys and their rights.",
    "NO_SUCH_BUCKET": "Create the bucket, or correct its name.",
    "curlCode: (60|77)": "Set AWS_CA_BUNDLE to a PEM file with the certificate that signed the server's.",
}
BUSY = re.compile(r"SLOW_DOWN|SERVICE_UNAVAILABLE|THROTTLING|INTERNAL_FAILURE|HTTP status (5\d\d|429)")

_answered: set[str | None] = set()  # the endpoints that this process has heard from


@dataclass(frozen=True)
class S3Settings:
    """From the usual AWS variables. Without keys, Arrow looks for a profile's, and then the machine's."""

    region: str | None
    endpoint: str | None
    ca_bundle: str | None
    key: str | None = field(repr=False)
    secret: str | None = field(repr=False)
    token: str | None = field(repr=False)

    @classmethod
    def from_environment(cls) -> "S3Settings":
        ca_bundle = _variable("AWS_CA_BUNDLE")
        if ca_bundle and not os.path.isfile(ca_bundle):
            raise InputError("Correct AWS_CA_BUNDLE: there is no such file.")
        endpoint = _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
        if endpoint and re.search("[@?]", endpoint):
            raise InputError(
                "AWS_ENDPOINT_URL and AWS_ENDPOINT_URL_S3 take only an address, such as https://host:9000. "
                "Give the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        return cls(
            region=_variable("AWS_REGION", "AWS_DEFAULT_REGION") or ("us-east-1" if endpoint else None),
            endpoint=endpoint and endpoint.rstrip("/"),
            ca_bundle=ca_bundle and os.path.abspath(ca_bundle),
            key=_variable("AWS_ACCESS_KEY_ID"),
            secret=_variable("AWS_SECRET_ACCESS_KEY"),
            token=_variable("AWS_SESSION_TOKEN"),
        )

    def with_profile_keys(self) -> "S3Settings":
        """Returns these settings with the keys that the AWS profile has now, unless they have their own."""
        if self.key:
            return self
        profile = aws_profile.current()
        key, secret = profile.get("aws_access_key_id"), profile.get("aws_secret_access_key")
        return (
            replace(self, key=key, secret=secret, token=profile.get("aws_session_token"))
            if key and secret
            else self
        )


class Bucket:
    """`root` is `bucket/prefix`. It pickles with its settings, so that workers use the command's."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._settings = S3Settings.from_environment()
        if not self._settings.key:
            aws_profile.current()  # refuses a role, which Arrow would pass over for other keys

    def __getstate__(self) -> dict[str, object]:
        return {"root": self.root, "_settings": self._settings.with_profile_keys()}

    def attempt(self, what: str, action: Callable[[], T], patient: bool) -> T:
        """Call one of the methods below, again and again while its failure may pass."""
        endpoint, began, failures = self._settings.endpoint, time.monotonic(), 0
        while True:
            try:
                result = action()
            except (OSError, ValueError) as error:  # Arrow raises ValueError for a malformed path or keys
                cause = self._cause(error)
                if BUSY.search(cause):
                    _answered.add(endpoint)
                patience = PATIENCE if endpoint in _answered else FIRST_PATIENCE
                hopeless = isinstance(error, ValueError) or _advice(cause)
                if hopeless or not patient or time.monotonic() > began + patience:
                    raise self._error(what, cause) from None
                failures += 1
                if failures == 4 and endpoint in _answered:
                    log.warning("s3://%s is not answering. Waiting up to %.0f s for it.", self.root, PATIENCE)
                time.sleep(min(0.25 * failures, 2))
            else:
                _answered.add(endpoint)
                return result

    def write(self, name: str, data: bytes) -> None:
        kind = {"Content-Type": "text/html"} if name.endswith(".html") else None
        with self._client.open_output_stream(f"{self.root}/{name}", compression=None, metadata=kind) as file:
            file.write(data)

    def read(self, name: str) -> bytes | None:
        try:
            with self._client.open_input_file(f"{self.root}/{name}") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def exists(self, name: str) -> bool:
        return self._client.get_file_info(f"{self.root}/{name}").is_file

    def check_exists(self) -> None:
        """Raises StoreError if there is no such bucket. To a read or a listing, it merely looks empty."""
        with suppress(OSError):  # keys that are limited to a prefix may not ask
            if self._client.get_file_info(self.root.partition("/")[0]).type == fs.FileType.NotFound:
                raise self._error("reach", "NO_SUCH_BUCKET: The bucket does not exist")

    def is_special(self, name: str) -> bool:
        return False  # S3 has no links, and a key can be both a file and a prefix

    def delete(self, name: str) -> None:
        try:
            self._client.delete_file(f"{self.root}/{name}")
        except OSError:
            if self.exists(name):
                raise

    def sizes(self, directory: str) -> dict[str, int]:
        found = self._client.get_file_info(fs.FileSelector(f"{self.root}/{directory}", allow_not_found=True))
        return {info.base_name: info.size for info in found if info.is_file}

    @cached_property
    def _client(self) -> fs.FileSystem:
        settings = self._settings
        if settings.key:
            os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
        return fs.S3FileSystem(
            region=settings.region or fs.resolve_s3_region(self.root.split("/")[0]),
            endpoint_override=settings.endpoint,
            tls_ca_file_path=settings.ca_bundle,
            access_key=settings.key,
            secret_key=settings.secret,
            session_token=settings.token,
            connect_timeout=5,
            request_timeout=30,
            retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),  # `attempt` does the waiting
            allow_delayed_open=True,  # a small file is one request
        )

    def _cause(self, error: Exception) -> str:
        """The answer to a HEAD request has no body, so the reason for a refusal is asked of a listing."""
        if "No response body" in str(error) and not BUSY.search(str(error)):
            try:
                self.sizes("sweeps")
            except OSError as listing_error:
                error = listing_error
        return " ".join(str(error).split()).rstrip(".")

    def _error(self, what: str, cause: str) -> StoreError:
        advice, endpoint = _advice(cause), self._settings.endpoint
        if not advice and endpoint and "://" not in endpoint and endpoint not in _answered:
            advice = "The endpoint has no scheme, so https was tried. For plain HTTP, start it with http://."
        kind = ReadOnlyError if "ACCESS_DENIED" in cause else StoreError
        for secret in filter(None, (self._settings.token, self._settings.secret, self._settings.key)):
            cause = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", cause)  # a server may quote them
        return kind(f"Cannot {what} s3://{self.root}: {cause}. {advice}".rstrip())


def _advice(cause: str) -> str:
    return next((advice for pattern, advice in REFUSALS.items() if re.search(pattern, cause)), "")


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)
