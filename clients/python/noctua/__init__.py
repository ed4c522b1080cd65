"""Noctua's metrics, scorecards and reports as pandas data frames."""

from .client import Client
from .errors import Failure, IncompleteError, NoctuaError, NoctuaWarning

__all__ = ["Client", "Failure", "IncompleteError", "NoctuaError", "NoctuaWarning"]
