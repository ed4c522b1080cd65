"""What the server can say besides an answer."""

from typing import TypedDict

import pandas as pd


class NoctuaWarning(UserWarning):
    """A caveat that the server gave with a result."""


class NoctuaError(Exception):
    """A request that failed. `code` is the API's, or `unreachable` or `bad_response`."""

    def __init__(self, message: str, code: str = "failed", status: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = status


class Failure(TypedDict):
    """A source that failed, and what a result lacks for it."""

    source: str
    error: str
    missing: list[str]


class IncompleteError(NoctuaError):
    """A result that lacks what a failing source was needed for. `frame` holds the rest."""

    def __init__(self, message: str, failures: list[Failure], frame: pd.DataFrame) -> None:
        super().__init__(message, "incomplete")
        self.failures = failures
        self.frame = frame
