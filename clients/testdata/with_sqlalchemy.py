"""Reflects the port's tables, and queries one through what was reflected."""

import datetime

import sqlalchemy as sa


def show(*fields: object) -> None:
    print(*("" if field is None else field for field in fields), sep="|")


engine = sa.create_engine("postgresql+psycopg2://")
inspector = sa.inspect(engine)
for schema in inspector.get_schema_names():
    show("schema", schema)
reflected = sa.MetaData()
reflected.reflect(engine, views=True)
for name in reflected.tables:
    show("table", name)
stays = reflected.tables["stays"]
for column in stays.columns:
    show("column", column.name, type(column.type).__name__, column.comment)
keys = len(stays.primary_key), len(stays.foreign_keys), len(stays.indexes)
show("about", stays.comment, *keys, inspector.has_table("payroll"))

month = sa.func.date_trunc("month", stays.c.date)
query = (
    sa.select(month, stays.c.country, sa.func.agg(stays.c.price_per_night))
    .where(stays.c.date >= datetime.date(2026, 2, 1), stays.c.channel == "web")
    .group_by(month, stays.c.country)
)
with engine.connect() as connection:
    for row in connection.execute(query):
        show("row", *row)
