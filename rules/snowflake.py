from snowflake.connector.pandas_tools import write_pandas
from snowflake.snowpark import Session
from snowflake.snowpark.context import get_active_session


def load(connection, frame):
    # flow: INSERT db:guests
    write_pandas(connection, frame, "GUESTS")
    # flow: INSERT db:raw.hotel.rooms
    write_pandas(connection, frame, "ROOMS", database="RAW", schema="HOTEL")


def transform(settings, frame):
    session = Session.builder.configs(settings).create()
    # flow: INSERT db:hotel.rates
    session.write_pandas(frame, "rates", schema="hotel")
    # flow: SELECT db:hotel.stays
    stays = session.table(["hotel", "stays"])
    stays.create_or_replace_temp_view("recent")
    # flow: INSERT db:mart.nights
    session.sql("SELECT * FROM recent").write.mode("overwrite").save_as_table("mart.nights")
    # flow: DELETE db:hotel.stays
    stays.delete()
    # flow: DROP writes db:hotel.stays
    stays.drop_table()
    # no flow: the procedure is defined in none of the scanned files
    get_active_session().call("refresh")
