import gzip
import random
import tracemalloc

import pytest

from analyzer import limits
from analyzer.flows.tsv import parse_flows
from analyzer.logs.formats import FORMATS
from tests.helpers import dfg, write_files
from tests.logs.samples import SAMPLES, SECRET, SQL, TEXT_SAMPLES, counts, ingest, postgres_lines


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_each_format_is_recognised(name, pack):
    log, expected = SAMPLES[name]
    result = ingest(pack(log))
    assert counts(result) == expected
    assert "0 skipped" in result.stderr
    assert [coverage.format for coverage in parse_flows(result.stdout).coverage] == [name]


@pytest.mark.parametrize("name", TEXT_SAMPLES)
@pytest.mark.parametrize("end", [b"\r\n", b"\r"])
def test_saved_with_other_line_ends(name, end):
    log, expected = SAMPLES[name]
    result = ingest(b"\xef\xbb\xbf" + log.replace(b"\n", end) + end)
    assert counts(result) == expected
    assert "0 skipped" in result.stderr


@pytest.mark.parametrize("name", TEXT_SAMPLES)
def test_a_blob_still_counts(name):
    log, expected = SAMPLES[name]
    assert counts(ingest(log.replace(SECRET.encode(), b"\xff\xfe\xc3"))) == expected


@pytest.mark.parametrize(
    "name", sorted(TEXT_SAMPLES.keys() - {"pg-stat-statements", "mysql-general", "snowflake", "openlineage"})
)
def test_a_record_cut_short_costs_only_itself(name):
    log, expected = SAMPLES[name]
    length = 100 if name == "mysql-slow" else 30
    result = ingest(log + log[:length] + b"\n" + log)
    assert counts(result) == dict.fromkeys(expected, 2)
    assert "1 skipped" in result.stderr


def test_half_a_table_name_is_no_table():
    result = ingest(postgres_lines("DELETE FROM loans", "SELECT * FROM books")[:-3])
    assert counts(result) == {"write db:loans": 1}
    assert "standard input:2: skipped 1" in result.stderr


def test_truncated_gzip_keeps_what_came_before():
    packed = gzip.compress(postgres_lines(*(f"DELETE FROM loans WHERE id = {n}" for n in range(2000))).encode())
    result = ingest(packed[: len(packed) // 2])
    assert 500 < counts(result)["write db:loans"] < 2000
    assert "compressed stream is cut short" in result.stderr


@pytest.mark.parametrize("name", ["postgres", "elk"])
def test_a_record_past_the_limit_costs_only_itself(name):
    log, _ = SAMPLES[name]
    result = ingest(log + b'{"a": "' + b"x" * (3 * limits.LOG_RECORD_BYTES) + b'"}\n' + log)
    assert counts(result) == dict.fromkeys(SQL, 2)
    assert "longer than 32 MiB" in result.stderr


def test_files_and_folders_add_up(tmp_path):
    logs = {"logs/a.log": SAMPLES["postgres"][0], "logs/old/b.gz": gzip.compress(SAMPLES["elk"][0]), "logs/c": b""}
    write_files(tmp_path, logs)
    result = dfg("ingest", tmp_path / "logs", tmp_path / "logs/a.log")
    assert counts(result) == dict.fromkeys(SQL, 2)
    assert "c: empty" in result.stderr


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (f"Dear {SECRET},\n", [], "not a log format"),
        (b"\x00\x01\x02", [], "not a log format"),
        ("", [], "empty"),
        ('{"name": "secret"}\n', [], "--field statement="),
        (SAMPLES["access"][0], ["--format", "postgres"], "no postgres record"),
        (SAMPLES["access"][0], ["--format", "redis-pcap"], "no Redis commands"),
        ("x", ["--format", "oracle"], "choose from"),
        ("x", ["--field", "colour=red"], "choose from"),
        ("x", ["--timezone", "Mars/Olympus"], "unknown time zone"),
    ],
)
def test_bad_input_is_an_error_and_writes_nothing(tmp_path, log, options, message):
    result = dfg("ingest", "-", *options, "-o", tmp_path / "out.tsv", stdin=log)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr
    assert "secret" not in result.stderr


def test_the_output_never_replaces_a_log(tmp_path):
    log = write_files(tmp_path, {"a.log": SAMPLES["postgres"][0]}) / "a.log"
    assert dfg("ingest", log, "-o", log).exit_code == 2
    assert log.read_bytes() == SAMPLES["postgres"][0]


@pytest.mark.parametrize(
    ("name", "options", "partial"),
    [("postgres", [], False), ("postgres", ["--partial"], True), ("otlp", [], True), ("otlp", ["--complete"], False)],
)
def test_partial_logs_say_so(name, options, partial):
    [coverage] = parse_flows(ingest(SAMPLES[name][0], *options).stdout).coverage
    assert bool(coverage.partial) == partial


def test_memory_does_not_follow_the_log(tmp_path):
    def peak(lines):
        log = tmp_path / "log"
        log.write_text(postgres_lines(*(f"DELETE FROM loans WHERE note = '{'x' * 2000}{n}'" for n in range(lines))))
        tracemalloc.start()
        assert counts(dfg("ingest", log, "--jobs", 1)) == {"write db:loans": lines}
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(5000) * 1.2 > peak(15_000)


def damage(log, chance):
    data = bytearray(log * 2)
    for _ in range(chance.randint(1, 6)):
        at, other = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        noise = chance.choice([b"", b"\n", b'"', b"'", b"{", b"[]", b"null", b"9" * 30, b"\\", chance.randbytes(3)])
        data[at : at + chance.choice([0, 1, 1, 9])] = chance.choice([noise, data[other : other + 40]])
    return bytes(data)


@pytest.mark.parametrize("name", FORMATS)
def test_damage_never_gives_a_traceback(name):
    chance = random.Random(name)
    for _ in range(60):
        result = dfg("ingest", "-", "--format", name, stdin=damage(SAMPLES[name][0], chance))
        assert result.exit_code in (0, 2)
        assert len(parse_flows(result.stdout).flows) == len(result.rows)
