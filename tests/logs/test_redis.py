import json
import pickle
import zlib

import dpkt
import pytest
import redis
from celery import Celery

from tests.logs.samples import SECRET, callers, capture, conversation, counts, ingest, monitor_lines, resp
from tests.servers import redis_monitor, redis_server


def test_monitor_of_a_real_server_with_celery(tmp_path):
    log = tmp_path / "monitor.log"
    with redis_server() as port, redis_monitor(port, log):
        with redis.Redis("127.0.0.1", port, client_name="desk") as client:
            client.mset({f"member:{SECRET}": b'\xff"\n', "book:17": 1})
            client.pipeline().rpush("todo", 1).lmove("todo", "doing").execute()
            client.eval("return redis.call('get', KEYS[1])", 1, "book:18")
        for protocol, serializer in ((2, "json"), (1, "json"), (1, "pickle")):
            with Celery(broker=f"redis://127.0.0.1:{port}/1", set_as_current=False) as app:
                app.conf.update(task_protocol=protocol, task_serializer=serializer)
                app.send_task("desk.remind", args=["task", SECRET], queue="mail")
        with app.connection() as broker, broker.SimpleQueue("mail") as queue:
            queue.get(timeout=30).ack()
    result = ingest(log.read_bytes())
    assert counts(result) == {
        **dict.fromkeys(["write redis:member:*", "write redis:book:*", "read redis:book:*"], 1),
        **dict.fromkeys(["write redis:todo", "read redis:todo", "write redis:doing"], 1),
        "write task:desk.remind": 3,
        "read task:desk.remind": 1,
    }
    assert "redis:book:* -> app:desk" in result.edges
    assert "queue: mail" in result.stdout


def test_rq_jobs():
    data = zlib.compress(pickle.dumps(("desk.jobs.remind", None, (SECRET,), {})))
    log = monitor_lines(
        ["HSET", "rq:job:a", "data", data, "description", SECRET, "origin", "low"],
        ["ZADD", "rq:scheduled:low", "1772359200", "a"],
        ["RPUSH", "rq:queue:low", "a"],
        ["HSET", "rq:job:a", "status", "started"],
        ["HSET", "rq:job:sent-before-the-log", "status", "started"],
        ["HSET", "rq:job:sent-before-the-log", "data", data, "status", "finished"],
        ["HSET", "rq:job:never-named", "status", "started"],
    )
    assert counts(ingest(log)) == {"write task:desk.jobs.remind": 1, "read task:desk.jobs.remind": 2, "read task:?": 1}


@pytest.mark.parametrize(
    ("command", "accesses"),
    [
        ("BLPOP a b 5", "read a, read b"),
        ("XREADGROUP GROUP g c COUNT 1 STREAMS a b > >", "read a, read b"),
        ("ZUNIONSTORE c 2 a b WEIGHTS 1 2", "read a, read b, write c"),
        ("SORT a LIMIT 0 5 STORE b", "read a, write b"),
        ("BLMPOP 0 1 a LEFT", "read a"),
        ("set a GET", "write a"),
        ("AUTH secret", ""),
    ],
)
def test_keys_of_commands(command, accesses):
    found = counts(ingest(monitor_lines(command.split())))
    assert ", ".join(sorted(found)).replace("redis:", "") == accesses


TURNS = (
    resp("CLIENT", "SETNAME", "desk") + resp("SET", "page", resp("GET", "secret").decode() * 9) + b"get 'book:1'\r\n",
    b"+OK\r\n+OK\r\n|1\r\n+ttl\r\n:3\r\n%1\r\n$1\r\na\r\n_\r\n",
    resp("LPUSH", "page", "1"),
    b">2\r\n$10\r\ninvalidate\r\n*0\r\n-WRONGTYPE secret\r\n",
    resp("MULTI") + resp("INCR", "page") + resp("INCR", "visits") + resp("EXEC"),
    b"+OK\r\n+QUEUED\r\n+QUEUED\r\n*2\r\n-ERR\r\n:1\r\n",
    resp("MULTI") + resp("DEL", "page") + resp("DISCARD"),
    b"+OK\r\n+QUEUED\r\n+OK\r\n",
    resp("EVAL", "return redis.call('GET', KEYS[1])", "2", "quota", "lock"),
    b"$-1\r\n",
)
CAPTURED = dict.fromkeys(
    ["write redis:page", "read redis:book:*", "write redis:visits", "read redis:quota", "write redis:lock"], 1
)


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"link": 0},
        {"link": 101, "ipv6": True},
        {"link": 113},
        {"link": 276, "ipv6": True},
        {"writer": dpkt.pcapng.Writer},
    ],
)
def test_kinds_of_capture(how):
    result = ingest(capture(conversation(*TURNS, port=7000), **how))
    assert counts(result) == CAPTURED
    assert callers(result) == {"app:desk"}


@pytest.mark.parametrize("size", [1, 7, 50])
def test_segments_split_repeated_and_out_of_order(size):
    segments = conversation(*TURNS, size=size)
    segments[2:5] = reversed(segments[2:5])
    assert counts(ingest(capture([segment for segment in segments for _ in range(2)]))) == CAPTURED


def test_a_lost_segment_costs_its_command():
    turns = resp("SET", "page", "secret\r\nGET secret\r\n" * 9), b"+OK\r\n", resp("GET", "book:1"), b"$-1\r\n"
    segments = conversation(*turns, size=50)
    del segments[2]
    result = ingest(capture(segments))
    assert counts(result) == {"read redis:book:*": 1}
    assert "1 skipped" in result.stderr


def test_a_late_one_way_capture_with_other_traffic_and_no_end():
    requests = conversation(b"GET secret\r\n", b"", resp("GET", "book:1"), b"", resp("DEL", "book:2"))[1:]
    web = conversation(b"GET /secret HTTP/1.1\r\n\r\n", b"HTTP/1.1 200 OK\r\n", port=80)
    result = ingest(capture(web + requests)[:-5])
    assert counts(result) == {"read redis:book:*": 1}
    assert "cut short" in result.stderr


def test_a_task_taken_counts_once():
    envelope = json.dumps({"headers": {"task": "desk.remind"}, "properties": {"delivery_tag": "t"}})
    turns = resp("BRPOP", "mail", "1"), resp("mail", envelope), resp("HSET", "unacked", "t", f"[{envelope}]"), b":1\r\n"
    assert counts(ingest(capture(conversation(*turns)))) == {"read task:desk.remind": 1}


def test_a_second_link_type_makes_a_capture_partial():
    packets = capture(conversation(resp("GET", "books"), b"$-1\r\n"), writer=dpkt.pcapng.Writer)
    assert "only confirms" not in ingest(packets).stderr
    assert "only confirms" in ingest(packets + bytes(dpkt.pcapng.InterfaceDescriptionBlockLE(linktype=113))).stderr
