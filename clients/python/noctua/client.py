"""Requests to the HTTP API."""

import datetime
import http.client
import json
import os
import urllib.error
import urllib.parse
import urllib.request
import warnings
from collections.abc import Iterable

import pandas as pd

from . import frames
from .errors import IncompleteError, NoctuaError, NoctuaWarning
from .frames import Document

Names = str | Iterable[str]
Day = str | datetime.date


class Client:
    """A Noctua server. The address and the token default to NOCTUA_URL and NOCTUA_TOKEN.

    A result's notes become a NoctuaWarning each, and all of its document but the rows is in the frame's `attrs`.
    One that lacks a failing source raises IncompleteError, unless `allow_incomplete` is set.
    """

    def __init__(self, url: str | None = None, token: str | None = None, timeout: float = 960) -> None:
        self.url = (url or os.environ.get("NOCTUA_URL") or "http://localhost:8080").rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise ValueError(f"{self.url!r} is not a server's address; write it like 'https://metrics.example.com'")
        self._token = (os.environ.get("NOCTUA_TOKEN", "") if token is None else token).strip()
        self.timeout = timeout

    def metrics(self) -> pd.DataFrame:
        """The metrics, with the dimensions that each can be cut by."""
        return frames.metrics(self._ask("metrics"))

    def experiments(self) -> pd.DataFrame:
        """The experiments, without their results."""
        return frames.experiments(self._ask("experiments?definitions_only=true"))

    def reports(self) -> pd.DataFrame:
        """The reports."""
        return frames.reports(self._ask("reports"))

    def query(
        self,
        metrics: Names,
        *,
        by: Names = (),
        where: str | None = None,
        grain: str | None = None,
        start: Day | None = None,
        end: Day | None = None,
        to_date: str | None = None,
        compare: Names = (),
        order: Names = (),
        limit: int | None = None,
        week_start: str | None = None,
        whole_periods: bool = False,
        no_rollups: bool = False,
        sample: str | None = None,
        allow_incomplete: bool = False,
    ) -> pd.DataFrame:
        """As `noctua query`. `start` and `end` are its --from and --to, both included."""
        body = {
            "metrics": _names(metrics),
            "by": _names(by),
            "where": where,
            "grain": grain,
            "from": _day(start),
            "to": _day(end),
            "to_date": to_date,
            "compare": _names(compare),
            "order": _names(order),
            "limit": limit,
            "week_start": week_start,
            "whole_periods": whole_periods,
            "no_rollups": no_rollups,
            "sample": sample,
        }
        document = self._ask("query", {key: value for key, value in body.items() if value is not None})
        return _finish(frames.query(document, bool(grain)), document, "rows", allow_incomplete)

    def scorecard(self, name: str, *, as_of: Day | None = None, allow_incomplete: bool = False) -> pd.DataFrame:
        """A row for each metric, variant and segment. The decision is in `attrs`."""
        document = self._ask(f"experiments/{_quote(name)}/scorecard{_as_of(as_of)}")["scorecards"][0]
        return _finish(frames.scorecard(document), document, "results", allow_incomplete)

    def report(self, name: str, *, as_of: Day | None = None, allow_incomplete: bool = False) -> pd.DataFrame:
        """A row for each metric, segment and period. Totals have no `by`."""
        document = self._ask(f"reports/{_quote(name)}{_as_of(as_of)}")
        return _finish(frames.report(document), document, "cells", allow_incomplete)

    def _ask(self, path: str, body: Document | None = None) -> Document:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/api/v1/{path}", data, headers)
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            try:
                response = urllib.request.urlopen(request, timeout=self.timeout)
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                status, text = response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            raise NoctuaError(f"no answer from {self.url}: {error}", "unreachable") from error
        try:
            document: Document = json.loads(text)
            if status == http.HTTPStatus.OK:
                return document
            fault = NoctuaError(document["error"]["message"], document["error"]["code"], status)
        except (ValueError, KeyError, TypeError):
            message = f"{self.url} did not answer as Noctua does (status {status}); check the address"
            fault = NoctuaError(message, "bad_response", status)
        raise fault


def _finish(frame: pd.DataFrame, document: Document, rows: str, allow_incomplete: bool) -> pd.DataFrame:
    frame.attrs = {key: value for key, value in document.items() if key != rows}
    caveats = frames.caveats(document)
    if failures := document.get("failures"):
        causes = "; ".join(f"source {failure['source']} failed: {failure['error']}" for failure in failures)
        message = f"the result is incomplete: {causes}"
        if not allow_incomplete:
            raise IncompleteError(message, failures, frame)
        caveats.insert(0, message)
    for caveat in caveats:
        warnings.warn(caveat, NoctuaWarning, stacklevel=3)
    return frame


def _names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _day(day: Day | None) -> str | None:
    return day.strftime("%Y-%m-%d") if isinstance(day, datetime.date) else day


def _quote(text: str) -> str:
    return urllib.parse.quote(text, safe="")


def _as_of(day: Day | None) -> str:
    text = _day(day)
    return "" if text is None else f"?as_of={_quote(text)}"
