"""The API's documents as data frames, whose types do not depend on the values in them."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

Document = dict[str, Any]
# A column is the keys that lead to its value, and a type.
Columns = dict[str, tuple[tuple[str, ...], str]]

_DTYPES = {
    "string": "string",
    "number": "float64",
    "count": "Int64",
    "date": "datetime64[ns]",
    "flag": "bool",
    "list": "object",
}


def _columns(kind: str, names: str, *within: str) -> Columns:
    return {"_".join((*within, name)): ((*within, name), kind) for name in names.split()}


def _dig(record: object, keys: tuple[str, ...]) -> object:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def _frame(records: list[Document], columns: Columns) -> pd.DataFrame:
    series = {}
    for name, (keys, kind) in columns.items():
        values = [_dig(record, keys) for record in records]
        if kind == "list":
            values = [value or [] for value in values]
        elif kind == "flag":
            values = [bool(value) for value in values]
        series[name] = pd.Series(values, dtype=_DTYPES[kind])
    return pd.DataFrame(series)


def _distinct(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(item for group in groups for item in group))


def metrics(document: Document) -> pd.DataFrame:
    columns = _columns("string", "name label description owner definition")
    return _frame(document["metrics"], columns | _columns("list", "tags sources dimensions"))


def experiments(document: Document) -> pd.DataFrame:
    columns = _columns("string", "name description owner subject state") | _columns("date", "start end")
    return _frame(document["experiments"], columns | _columns("list", "tags metrics"))


def reports(document: Document) -> pd.DataFrame:
    return _frame(document["reports"], _columns("string", "name title description owner schedule"))


def query(document: Document, has_grain: bool) -> pd.DataFrame:
    columns: Columns = {column["name"]: ((column["name"],), column["type"]) for column in document["columns"]}
    return _frame(document["rows"], (columns | _columns("flag", "partial")) if has_grain else columns)


def scorecard(document: Document) -> pd.DataFrame:
    columns = (
        _columns("string", "metric role variant dimension segment")
        | _columns("count", "control_subjects subjects")
        | _columns("number", "control_mean mean delta delta_low delta_high std_error lift lift_low lift_high p_value")
        | _columns("string", "verdict guardrail")
        | _columns("number", "margin variance_reduction")
        | _columns("number", "chance_to_win expected_loss", "bayes")
        | _columns("list", "notes")
    )
    return _frame(document["results"], columns)


def report(document: Document) -> pd.DataFrame:
    cells = [{**cell, "by": ", ".join(cell["segment"] or ()) or None} for cell in document["cells"]]
    columns = _columns("string", "section") | _columns("list", "where") | _columns("string", "metric by")
    for dimension in _distinct(cell["segment"] or () for cell in cells):
        columns[f"segment_{dimension}"] = (("segment", dimension), "string")
    columns |= _columns("flag", "other") | _columns("string", "period") | _columns("date", "from to")
    columns |= _columns("number", "value")
    for comparison in _distinct(cell["compare"] or () for cell in cells):
        for part in ("base", "change", "growth"):
            columns[f"{comparison}_{part}"] = (("compare", comparison, part), "number")
    return _frame(cells, columns | _columns("list", "notes"))


def caveats(document: Document) -> list[str]:
    """The notes on a document and on its rows, and the checks that did not pass."""
    checks = [check["message"] for check in document.get("checks") or () if check["status"] in ("warn", "fail")]
    rows = document.get("results") or document.get("cells") or ()
    return _distinct([checks, *(noted.get("notes") or () for noted in (document, *rows))])
