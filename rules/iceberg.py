import polars
from pyiceberg.catalog import load_catalog

catalog = load_catalog("lake")


def compact():
    trips = catalog.load_table("fleet.trips")
    # flow: SELECT db:fleet.trips
    rows = trips.scan().to_arrow()
    # flow: INSERT db:fleet.days
    catalog.load_table(("fleet", "days")).append(rows)
    with trips.transaction() as change:
        # flow: DELETE db:fleet.trips
        change.delete("km = 0")
    # flow: SELECT db:fleet.vans
    polars.scan_iceberg(catalog.load_table("fleet.vans"))
    # flow: DROP writes db:fleet.old
    catalog.drop_table("fleet.old")
    # no flow: describing a table moves no data
    trips.schema()
