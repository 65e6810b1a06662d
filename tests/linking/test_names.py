from tests.helpers import scan, write_files

BUCKET = """
    import os
    import boto3

    def move():
        boto3.client("s3").{method}(Bucket={bucket}, Key="k")
"""
STAGED = """
    import os
    import boto3

    class Config:
        {name} = os.environ.get("{name}")

    class Production(Config):
        {name} = "{production}"

    class Development(Config):
        {name} = "{development}"

    class Test(Config):
        {name} = "{test}"

    def move():
        boto3.client("s3").{method}(Bucket=Config.{name}, Key="k")
"""
USERS = """
    import sqlite3

    def users():
        connection = sqlite3.connect("app.db")
        connection.execute("CREATE TABLE users (id int)")
        return connection.execute("SELECT id FROM users")
"""


def scanned(folder, files):
    return scan(write_files(folder, files), "--jobs", 1)


def metadata(result, repo):
    [row] = [row for row in result.rows if row[0].startswith(f"{repo}:") or row[2].startswith(f"{repo}:")]
    return row[4]


def staged(method, name, production, development, test):
    return STAGED.format(method=method, name=name, production=production, development=development, test=test)


def test_a_setting_takes_the_value_that_another_repository_shares(tmp_path):
    result = scanned(
        tmp_path,
        {
            "api/main.py": staged("put_object", "SCAN_BUCKET", "api-scans", "dev-scans", "test-scans"),
            "virus/main.py": staged("get_object", "LETTERS", "virus-scans", "dev-scans", "test-pdf"),
            "print/main.py": staged("get_object", "PDFS", "pdf", "dev-pdf", "test-pdf"),
        },
    )
    assert result.edges == {
        "api:main.py -> s3:dev-scans",
        "s3:dev-scans -> virus:main.py",
        "s3:pdf -> print:main.py",
    }
    assert "also: s3:api-scans" in metadata(result, "api")
    assert "test-" not in result.stdout


def test_two_shared_values_still_give_one_node(tmp_path):
    files = {
        "one/main.py": staged("put_object", "A", "blue", "green", "x"),
        "two/main.py": staged("get_object", "B", "green", "blue", "x"),
    }
    assert scanned(tmp_path, files).edges == {"one:main.py -> s3:blue", "s3:blue -> two:main.py"}


def test_a_link_on_a_settings_name_alone_is_a_guess(tmp_path):
    result = scanned(
        tmp_path,
        {
            "one/main.py": BUCKET.format(method="put_object", bucket='os.environ["BUCKET"]'),
            "two/main.py": BUCKET.format(method="get_object", bucket='os.environ["BUCKET"]'),
            "three/main.py": BUCKET.format(method="get_object", bucket='os.environ["OTHER"]'),
        },
    )
    assert ["guess: " in metadata(result, repo) for repo in ("one", "two", "three")] == [True, True, False]


def test_an_alias_joins_two_names_and_keeps_the_old_one_for_logs(tmp_path):
    result = scanned(
        tmp_path,
        {
            "dfg.toml": '[aliases]\n"s3:oldest" = "s3:old"\n"s3:old" = "s3:new"\n',
            "one/main.py": BUCKET.format(method="put_object", bucket='"oldest"'),
            "two/main.py": BUCKET.format(method="get_object", bucket='"new"'),
        },
    )
    assert result.edges == {"one:main.py -> s3:new", "s3:new -> two:main.py"}
    assert "also: s3:oldest" in metadata(result, "one")


def test_a_table_that_two_repositories_define_is_noted_until_their_databases_are_named(tmp_path):
    files = {"one/main.py": USERS, "two/main.py": USERS}
    together = scanned(tmp_path, files)
    assert together.tables == {"users"}
    assert "one and two each define db:users" in together.stderr

    apart = scanned(tmp_path, {"dfg.toml": '[repos.one]\ndatabase = "a"\n[repos.two]\ndatabase = "b"\n'})
    assert apart.tables == {"a.users", "b.users"}
    assert "each define" not in apart.stderr


def test_a_librarys_helper_gives_way_to_its_caller_in_another_repository(tmp_path):
    helper = """
        import boto3

        def save(bucket):
            boto3.client("s3").put_object(Bucket=bucket, Key="k")
    """
    library = {"kit/setup.py": "", "kit/storage/__init__.py": helper}
    assert scanned(tmp_path, library).edges == {"kit:storage/__init__.py -> s3:?"}
    caller = {"shop/main.py": "from storage import save\n\ndef close():\n    save('invoices')\n"}
    assert scanned(tmp_path, caller).edges == {"shop:main.py -> s3:invoices"}
