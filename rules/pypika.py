import sqlite3

from pypika import PostgreSQLQuery, Query, Table

parts = Table("parts")
bins = Table("bins", schema="store").as_("b")


def read(number):
    # flow: SELECT db:parts
    # flow: SELECT db:store.bins
    query = Query.from_(parts).join(bins).on(parts.bin == bins.id).select(parts.name).where(parts.id.isin([number]))
    # no flow: the query has its flows already
    sqlite3.connect("shop").execute(query.get_sql())
    sqlite3.connect("shop").execute(str(query))
    # flow: SELECT db:parts
    parts.select("name")


def write():
    # flow: INSERT db:old_parts
    # flow: SELECT db:parts
    PostgreSQLQuery.into("old_parts").from_(parts).select("*")
    # flow: UPDATE db:parts
    Query.update(parts).set(parts.name, "bolt")
    # flow: DELETE db:parts
    Query.from_(parts).delete().where(parts.name == "nut")
    # flow: INSERT db:parts
    parts.insert(1, "nut")
    # flow: UPDATE db:parts
    parts.update().set("name", "nut")
