"""The built-in rules against the real packages, and the tracer's tables against the rules."""

import inspect
from pkgutil import resolve_name

import botocore.session
import pytest
from botocore import xform_name

from analyzer.logs.aws_calls import data_call
from analyzer.logs.redis_commands import key_accesses
from analyzer.rules.book import KIND_PREFIX
from analyzer.rules.loader import rule_book

BOOK = rule_book()
CLASSES = [
    ("redis_client", "redis:Redis"),
    ("redis_client", "redis.asyncio:Redis"),
    ("redis_client", "redis:RedisCluster"),
    ("redis_pubsub", "redis.client:PubSub"),
    ("redis_json", "redis.commands.json:JSON"),
    ("es_client", "elasticsearch:Elasticsearch"),
    ("es_client", "elasticsearch:AsyncElasticsearch"),
    ("es_client", "opensearchpy:OpenSearch"),
    ("es_search", "elasticsearch.dsl:Search"),
    ("es_update", "elasticsearch.dsl:UpdateByQuery"),
    ("es_index", "elasticsearch.dsl:Index"),
    ("es_document", "elasticsearch.dsl:Document"),
    ("celery_task", "celery:Task"),
    ("kombu_queue", "kombu:Queue"),
    ("kombu_producer", "kombu:Producer"),
    ("db_connection", "sqlite3:Cursor"),
    ("db_connection", "psycopg:Connection"),
    ("db_connection", "psycopg:Cursor"),
    ("db_connection", "asyncpg:Connection"),
]
SERVICES = {name: f"{name}_client" for name in ("s3", "sqs", "sns", "dynamodb", "kinesis", "events")}
SERVICES["firehose"] = "kinesis_client"

# These may touch any resource, or one that the call does not name plainly. They give a `?` or a lead on purpose.
UNTOLD = {
    "redis_client": {"stralgo"},
    "redis_json": {"set_path", "jsonget", "jsonmget", "jsonset"},
    "es_client": {"perform_request"},
    "celery_task": {"apply"},
    "kombu_queue": {"purge"},
    "dynamodb_client": {"import_table", "export_table_to_point_in_time", "restore_table_to_point_in_time"}
    | {"start_bulk_put_items", "search_vectors"},
    "kinesis_client": {
        "receive_queue_records",
        "receive_dead_letter_queue_records",
        "restore_dead_letter_queue_records",
    },
    "sqs_client": {"start_message_move_task"},
    "events_client": {"put_partner_events"},
}


def methods_of(cls):
    members = {name: inspect.getattr_static(cls, name) for name in dir(cls) if not name.startswith("_")}
    kinds = (classmethod, staticmethod, type(str.join))
    return {name for name, member in members.items() if inspect.isfunction(member) or isinstance(member, kinds)}


def operations_of(service):
    names = botocore.session.get_session().get_service_model(service).operation_names
    return {xform_name(name): name for name in names}


def undescribed(handle, methods):
    return {name for name in methods if not BOOK.describes(KIND_PREFIX + handle, name)} - UNTOLD.get(handle, set())


def flow_rules(handle, method):
    """Those that read or write whatever the call passes."""
    matches = BOOK.on_handle("call", KIND_PREFIX + handle, method)
    return [each for each in matches if (each.rule.reads or each.rule.writes or each.rule.sql) and not each.rule.when]


@pytest.mark.parametrize(("handle", "cls"), CLASSES)
def test_every_method_has_a_rule_or_is_ignored(handle, cls):
    methods = methods_of(resolve_name(cls))
    assert methods
    assert undescribed(handle, methods) == set()


@pytest.mark.parametrize(("service", "handle"), SERVICES.items())
def test_every_aws_operation_has_a_rule_or_is_ignored(service, handle):
    assert undescribed(handle, operations_of(service)) == set()


@pytest.mark.parametrize(("handle", "cls"), [each for each in CLASSES if each[0].startswith("redis")])
def test_redis_parameters_have_their_real_names(handle, cls):
    """Or a call that passes the key by keyword would lose it."""
    cls, wrong = resolve_name(cls), set()
    for method in methods_of(cls):
        real = list(inspect.signature(getattr(cls, method)).parameters.values())[1:]
        for match in flow_rules(handle, method):
            for each in match.parameters:
                if each.name in match.rule.variables() and each.kind == "one" and each.position is not None:
                    there = real[min(each.position, len(real) - 1)]
                    if there.name != each.name and there.kind != there.VAR_POSITIONAL:
                        wrong.add(f"{method}: {each.name} is {there.name}")
    assert wrong == set()


@pytest.mark.parametrize(
    ("handle", "cls", "prefix"),
    [("redis_client", "redis:Redis", ""), ("redis_json", "redis.commands.json:JSON", "JSON.")],
)
def test_logs_and_traces_know_each_redis_command_of_the_rules(handle, cls, prefix):
    commands = {"delete": "del", "set_file": "set", "himport_set": "himport"}
    commands |= dict.fromkeys(("xinfo_stream", "xinfo_groups", "xinfo_consumers"), "xinfo")
    words = ["1", "1", "1", "STREAMS", "a", "MATCH", "b"]
    differing = set()
    # These run several commands, or one under another name.
    for method in methods_of(resolve_name(cls)) - {"lock", "xpending_range", "bitfield"}:
        command = prefix + commands.get(method, method.removesuffix("_iter")).upper()
        rules = [each.rule for each in flow_rules(handle, method)]
        expected = {writes for rule in rules for writes in (False, True) if (rule.writes if writes else rule.reads)}
        logged = {writes for _, writes in key_accesses(command, ["SET", *words] if command == "HIMPORT" else words)}
        # What a script does is known to neither.
        if bool(expected) != bool(logged) or (expected != logged and not command.startswith(("EVAL", "FCALL"))):
            differing.add(command)
    assert differing == set()


@pytest.mark.parametrize(("service", "handle"), SERVICES.items())
def test_logs_and_traces_know_each_aws_operation_of_the_rules(service, handle):
    operations = operations_of(service)
    ruled = {name for method, name in operations.items() if flow_rules(handle, method)}
    # These hold statements, which the tracer reads.
    ruled -= {"ExecuteStatement", "BatchExecuteStatement", "ExecuteTransaction"}
    assert ruled == {name for name in operations.values() if data_call(service, name)}
