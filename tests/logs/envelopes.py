"""Puts the lines of several sources into each envelope, as its collector would.

An envelope takes `(service, line)` pairs and a source of chance, and gives the file's text.
"""

import base64
import csv
import gzip
import io
import json

import yaml

TIME = "2026-03-01T10:00:00"
MILLISECONDS = 1772359200000


def interleaved(sources, chance):
    """Takes each service's items, and gives `(service, item)` pairs in which each service's order is kept."""
    order = [service for service, items in sources.items() for _ in items]
    chance.shuffle(order)
    items = {service: iter(each) for service, each in sources.items()}
    return [(service, next(items[service])) for service in order]


def prefixed(template, change=lambda line: line, start=""):
    return lambda lines, _: start + "".join(template.format(service, change(line)) + "\n" for service, line in lines)


def documents(make, write=lambda found: "".join(json.dumps(each) + "\n" for each in found)):
    return lambda lines, _: write([make(service, line, number) for number, (service, line) in enumerate(lines)])


def in_parts(write):
    """For the runtimes that split a long line, between whose parts other containers write."""

    def envelope(lines, chance):
        sources = {}
        for service, line in lines:
            cuts = sorted(chance.sample(range(1, len(line)), 2)) if len(line) > 9 and chance.random() < 0.3 else []
            for start, end in zip([0, *cuts], [*cuts, None], strict=True):
                sources.setdefault(service, []).append(write(service, line[start:end], end is None))
        return "".join(text + "\n" for _, text in interleaved(sources, chance))

    return envelope


def _journal(service, line, _):
    message = list(line.encode()) if "\t" in line else line
    return {
        "__CURSOR": "s=1",
        "__REALTIME_TIMESTAMP": f"{MILLISECONDS}000",
        "SYSLOG_IDENTIFIER": service,
        "MESSAGE": message,
    }


def _journal_export(found):
    def field(name, value):
        if isinstance(value, str):
            return f"{name}={value}\n".encode()
        return f"{name}\n".encode() + len(value).to_bytes(8, "little") + bytes(value) + b"\n"

    return b"".join(b"".join(field(*pair) for pair in each.items()) + b"\n" for each in found)


def _event(service, line, number):
    return {"logStreamName": f"ecs/{service}/{'0' * 32}", "timestamp": MILLISECONDS + number, "message": line}


def _entry(service, line, number):
    resource = {"type": "k8s_container", "labels": {"container_name": service}}
    return {"insertId": "a", "resource": resource, "textPayload": line, "timestamp": f"{TIME}.{number:06}Z"}


def _insights(found):
    rows = [[{"field": f"@{key.removesuffix('Name')}", "value": str(each[key])} for key in each] for each in found]
    return json.dumps({"results": rows[::-1], "statistics": {"recordsMatched": 1.0}, "status": "Complete"}, indent=4)


def _as_csv(found):
    text = io.StringIO()
    writer = csv.DictWriter(text, found[0])
    writer.writeheader()
    writer.writerows(found)
    return text.getvalue()


def _subscription(service, line, number):
    event = _event(service, line, number)
    return {"messageType": "DATA_MESSAGE", "logStream": event.pop("logStreamName"), "logEvents": [event]}


def _packed(service, line, number):
    return base64.b64encode(gzip.compress(json.dumps(_subscription(service, line, number)).encode())).decode()


def _docker(service, text, ends):
    return json.dumps({"log": text + "\n" * ends, "stream": "stderr", "attrs": {"name": service}, "time": f"{TIME}.1Z"})


def _fluent(service, text, ends):
    return json.dumps({"log": text, "_p": "PF"[ends], "time": f"{TIME}Z", "kubernetes": {"container_name": service}})


def _cri(service, text, ends):
    return f"[pod/{service}-0/{service}] {TIME}.123456789+00:00 stdout {'PF'[ends]} {text}"


def _in(outer, inner):
    return lambda lines, chance: outer([("agent", each) for each in inner(lines, chance).split("\n")[:-1]], chance)


def _escaped(line):
    return line.replace("\t", "#011")


_STREAM = "ecs/{0}/" + "0" * 32
ENVELOPES = {
    "RFC 3164": prefixed("Mar  1 10:00:00 host-1 {}[71]: {}", _escaped),
    "RFC 3164 with a priority": prefixed("<134>Mar  1 10:00:00 host-1 {}: {}"),
    "rsyslog": prefixed(TIME + ".123456+00:00 host-1 {}[71]: {}", _escaped),
    "RFC 5424": prefixed("<134>1 " + TIME + "Z host-1 {} 71 - - {}"),
    "RFC 5424 with data": prefixed("<134>1 " + TIME + 'Z host-1 {} - ID4 [meta@1 a="b\\"]"][origin ip="::1"] {}'),
    "journalctl": prefixed(
        "Mar 01 10:00:00 host-1 {}[71]: {}", lambda line: line.replace("\t", " " * 8), "-- Boot 1 --\n"
    ),
    "journalctl short-iso": prefixed(TIME + "+0000 host-1 {}[71]: {}"),
    "journalctl short-full": prefixed("Sun 2026-03-01 10:00:00 UTC host-1 {}[71]: {}"),
    "journalctl short-unix": prefixed("1772359200.000001 host-1 {}[71]: {}"),
    "journalctl json": documents(_journal),
    "journalctl export": documents(_journal, _journal_export),
    "Compose 1": prefixed("\x1b[36m{}_1     |\x1b[0m {}", start="Attaching to shop_db_1\n"),
    "Compose 2": prefixed("{}-1  | {}"),
    "Compose 2 with times": prefixed("\x1b[33m{}-1  | \x1b[0m" + TIME + ".123456789Z {}"),
    "kubectl": prefixed("[pod/{0}-5d9f/{0}] {1}"),
    "kubectl with times": prefixed("[pod/{0}-5d9f/{0}] " + TIME + ".123456789Z {1}"),
    "stern": prefixed("{0}-5d9f7c-x2x7k {0} {1}", start="+ db-5d9f7c-x2x7k \u203a db\n"),
    "stern with namespaces": prefixed("my-shop \x1b[36m{0}-0\x1b[0m {0} 03-01 10:00:00 {1}"),
    "stern with times": prefixed("{0}-0 {0} " + TIME + ".123456789Z {1}"),
    "stern json": documents(lambda service, line, _: {"message": line, "podName": "a-0", "containerName": service}),
    "awslogs": prefixed("/ecs/shop " + _STREAM + " {1}"),
    "awslogs with times": prefixed(f"/aws/rds/instance/shop/{{0}} shop.0     {TIME}.123Z {TIME}.456Z {{1}}"),
    "subscription to Lambda": documents(lambda *each: {"awslogs": {"data": _packed(*each)}}),
    "subscription to Kinesis": documents(
        lambda *each: {"kinesis": {"data": _packed(*each)}, "eventSource": "aws:kinesis"},
        lambda found: json.dumps({"Records": found}, indent=2),
    ),
    "subscription in base64": documents(_packed, lambda found: "".join(f"{x[:76]}\n{x[76:]}\n" for x in found)),
    "CRI": in_parts(_cri),
    "Docker": in_parts(_docker),
    "Fluent Bit": in_parts(_fluent),
    "aws logs json": documents(
        _event, lambda found: json.dumps({"events": found, "searchedLogStreams": [{"a": 1}]}, indent=4)
    ),
    "aws logs text": prefixed(f"EVENTS\t{'3' * 56}\t{MILLISECONDS}\t{_STREAM}\t{{1}}\t{MILLISECONDS}"),
    "aws logs tail": prefixed(f"{TIME}.123000+00:00 {_STREAM} {{1}}"),
    "CloudWatch subscription": documents(_subscription, lambda found: "".join(map(json.dumps, found))),
    "CloudWatch Insights": documents(_event, _insights),
    "CloudWatch CSV": documents(_event, _as_csv),
    "Cloud Logging": documents(_entry),
    "gcloud json": documents(_entry, lambda found: json.dumps(found[::-1], indent=2)),
    "gcloud yaml": documents(_entry, lambda found: yaml.safe_dump_all(found[::-1], explicit_start=True)),
    "Heroku": prefixed(TIME + ".123456+00:00 app[{}.1]: {}"),
    "Heroku drain": prefixed("83 <190>1 " + TIME + "+00:00 host app {}.1 - {}"),
}
ENVELOPES |= {
    f"{inner} in {outer}": _in(ENVELOPES[outer], ENVELOPES[inner])
    for inner, outer in [
        ("Docker", "aws logs json"),
        ("RFC 5424", "Docker"),
        ("Compose 2 with times", "journalctl json"),
        ("Fluent Bit", "kubectl with times"),
        ("Heroku", "gcloud json"),
    ]
}
ONE_SOURCE = {
    "S3 export": prefixed(TIME + ".000Z {1}"),
    "docker logs --details": prefixed("com.example.team=shop,env=eu%2Fwest {1}"),
    "docker logs --details with no labels": prefixed(TIME + ".123456789Z  {1}"),
    "CRI file": in_parts(lambda _, text, ends: f"{TIME}.123456789Z stderr {'PF'[ends]} {text}"),
    "aws logs get-log-events": prefixed(f"EVENTS\t{MILLISECONDS}\t{{1}}\t{MILLISECONDS}"),
}
"""These do not say whose each line is."""
