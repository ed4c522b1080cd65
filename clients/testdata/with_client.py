"""Prints what the Python client gives."""

import datetime
import warnings
from collections.abc import Callable

import noctua
import pandas as pd


def show(kind: str, frame: pd.DataFrame, *columns: str) -> None:
    for row in frame[list(columns)].itertuples(index=False):
        print(kind, *("" if pd.isna(value) else value for value in row), sep="|")


client = noctua.Client()
show("metric", client.metrics(), "name")
show("experiment", client.experiments(), "name", "start")
show("report", client.reports(), "name")

rows = client.query("price_per_night", by="country", grain="month", start="2026-02-01", where="channel = 'web'")
show("row", rows, "date", "country", "price_per_night")
for frame in rows, client.query(["gbv"], by=["country"], grain="month", where="channel = 'né'"):
    print("types", *frame.dtypes, sep="|")

scorecard = client.scorecard("checkout")
show("result", scorecard, "metric", "segment", "subjects", "lift", "p_value")
print("decision", scorecard.attrs["decision"], sep="|")
report = client.report("weekly", as_of=datetime.date(2026, 6, 14))
show("cell", report, "metric", "segment_country", "from", "value", "wow_growth")

with warnings.catch_warnings(record=True) as notes:
    warnings.simplefilter("always", noctua.NoctuaWarning)
    client.query("gbv", grain="month", start=datetime.date(2026, 2, 10))
for note in notes:
    print("note", note.message, sep="|")

attempts: list[Callable[[], object]] = [
    lambda: client.query("payroll_cost"),
    lambda: client.report("a b?"),
    noctua.Client(token="").metrics,
]
for attempt in attempts:
    try:
        attempt()
    except noctua.NoctuaError as error:
        print("error", error.code, error.status, sep="|")

try:
    client.query(["gbv", "refunded"])
except noctua.IncompleteError as error:
    show(f"incomplete|{error.failures[0]['source']}", error.frame, "gbv", "refunded")
with warnings.catch_warnings(record=True) as notes:
    client.query(["gbv", "refunded"], allow_incomplete=True)
print("allowed", str(notes[0].message).split(":")[0], sep="|")
