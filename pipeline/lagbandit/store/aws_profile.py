"""Reads the user's AWS profile, to pass its keys on to workers and to name what Arrow would ignore."""

import configparser
import os

from lagbandit.errors import InputError


def current() -> dict[str, str]:
    """Returns the settings of `AWS_PROFILE`, or of the default profile. Raises InputError for a role."""
    name = os.environ.get("AWS_DEFAULT_PROFILE") or os.environ.get("AWS_PROFILE") or "default"
    config = _sections(os.environ.get("AWS_CONFIG_FILE") or "~/.aws/config")
    credentials = _sections(os.environ.get("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials")
    section = "default" if name == "default" else f"profile {name}"
    profile = config.get(section, {}) | credentials.get(name, {})
    if "role_arn" in profile and "web_identity_token_file" not in profile:
        raise InputError(
            f"The AWS profile {name} has a role_arn, which lagbandit's S3 client does not assume. Put the "
            f"role's keys in the environment: eval \"$(aws configure export-credentials --profile {name} "
            '--format env)"'
        )
    return profile


def _sections(path: str) -> dict[str, dict[str, str]]:
    """A file that is missing or malformed is left to Arrow, and is not quoted, since it holds keys."""
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(os.path.expanduser(path), encoding="utf-8")
    except (configparser.Error, UnicodeError):
        return {}
    return {section: dict(parser[section]) for section in parser.sections()}
