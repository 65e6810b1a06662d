from tests.logs.samples import SECRET, callers, counts, ingest

BANNER = (
    "/usr/sbin/mysqld, Version: 8.0.36 (MySQL Community Server - GPL). started with:\n"
    "Tcp port: 3306  Unix socket: /run/mysqld.sock\nTime                 Id Command    Argument\n"
)


def test_general_log():
    entries = [
        "Connect\tdesk@localhost on library using Socket",
        "Query\tPREPARE p FROM 'SELECT * FROM books WHERE id = ?'",
        "Prepare\tSELECT * FROM books WHERE id = ?",
        "Query\tEXECUTE p USING @id",
        "Execute\tSELECT * FROM books WHERE id = 1",
        "Query\tCREATE PROCEDURE wipe() BEGIN DELETE FROM books; DELETE FROM loans; END",
        f"Query\tUPDATE `loans`\nSET a = 'it\\'s from secret', b = \"from {SECRET}\" # join secret",
        'Query\tSELECT * FROM "books"',
    ]
    result = ingest(BANNER + "".join(f"2026-03-01T10:00:00.5+01:00\t   12 {entry}\n" for entry in entries) + BANNER)
    assert counts(result) == {"read db:books": 2, "write db:loans": 1}
    assert callers(result) == {"app:desk"}
    assert "first: 2026-03-01T09:00:00Z" in result.stdout


def test_mariadb_prints_local_time_and_only_when_it_changes():
    log = "260301  0:30:00\t     3 Query\tBEGIN\n\t\t     3 Query\tDELETE FROM loans\n"
    assert "days: 2026-02-28=1" in ingest(log, "--timezone", "Europe/Warsaw").stdout


def test_slow_log():
    def entry(sql, errno=0):
        return (
            f"# User@Host: desk[desk] @  [10.0.0.1]  Id: 8\n# Query_time: 1.500000  Lock_time: 0.0 Errno: {errno}\n"
            f"use library;\nSET last_insert_id=1,insert_id=1,timestamp=1772359200;\n{sql};\n"
        )

    entries = [entry("DELETE FROM loans"), entry("DELETE FROM books", 1451), entry("# administrator command: Quit")]
    result = ingest(BANNER + "".join(entries))
    assert counts(result) == {"write db:loans": 1}
    assert "median time: 1500 ms" in result.stdout
    assert "1 failed, 0 skipped; only confirms" in result.stderr


def general(*entries):
    return "".join(f"2026-03-01T10:00:00.5Z\t   {entry}\n" for entry in entries)


def test_a_name_may_start_with_a_digit():
    sql = "SELECT 1e5, 0x1F FROM\n  2fa JOIN crm.3d ON 1, 9lives_left WHERE pin = 4711 AND SUBSTRING(a FROM 1e1)"
    assert counts(ingest(general(f"1 Query\t{sql}"))) == {
        f"read db:{name}": 1 for name in ("2fa", "crm.3d", "9lives_left")
    }


def test_a_handler_reads():
    statements = "books OPEN", "books READ FIRST", "`loans` OPEN AS l", "l READ NEXT", "l READ NEXT", "l CLOSE"
    log = general(*(f"1 Query\tHANDLER {each}" for each in statements))
    assert counts(ingest(log)) == {"read db:books": 1, "read db:loans": 2}


def test_the_sessions_own_database_is_no_schema():
    log = general(
        "1 Connect\tdesk@localhost on shop using Socket",
        "2 Connect\tdesk@localhost on  using Socket",
        "1 Query\tSELECT * FROM `shop`.`orders` JOIN crm.people",
        "2 Query\tDELETE FROM shop.orders",
        "2 Init DB\tshop",
        "2 Query\tDELETE FROM shop.carts",
        "2 Query\tUSE `crm`",
        "2 Query\tDELETE FROM crm.people",
    )
    reads, writes = ("orders", "crm.people"), ("shop.orders", "carts", "people")
    assert counts(ingest(log)) == {f"read db:{name}": 1 for name in reads} | {f"write db:{name}": 1 for name in writes}
