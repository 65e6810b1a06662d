"""Redis, AWS, Celery and HTTP clients."""

from __future__ import annotations

import sys
from contextlib import suppress
from functools import wraps

from .hooks import after, hide_frame, mark_internal, record, replace, report
from .stacks import Stack, application_path, function_of, nearest_places, visit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .hooks import Access, Describe, Function
    from .stacks import Place

_LONGER_THAN_A_KEY = 600
_AWS_NAMES = (
    "Bucket",
    "QueueUrl",
    "TopicArn",
    "TargetArn",
    "StreamName",
    "StreamARN",
    "TableName",
    "DeliveryStreamName",
    "ConsumerARN",
)
_PARTIQL_TABLE = r'(?is)^\s*(?:update|.*?\b(?:from|into))\s+(?:"([^"]+)"|(\w+))'

_signatures: dict[str, dict[Place, None]] = {}
"""By task: the lines that made a signature of it. A chain copies its signatures, so they cannot carry these."""


def _redis_word(value: object, limit: int | None = _LONGER_THAN_A_KEY) -> str:
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value[:limit]).decode("utf-8", "replace")
    if isinstance(value, str):
        return str.__str__(value)[:limit]
    return repr(value) if isinstance(value, (int, float)) else ""


def _redis(client: object, command: object, *args: object, **options: object) -> Access:
    name, *words = _redis_word(command).upper().split()
    limit = None if name in ("EVAL", "SCRIPT") else _LONGER_THAN_A_KEY
    return ("redis", name, words + [_redis_word(value, limit) for value in args])


def _redis_script(script: Any, keys: Any = None, *args: object, **options: object) -> Access:
    return _redis(None, "EVAL", script.script, len(keys or ()), *keys or ())


def _aws(client: Any, operation_name: str, api_params: dict[str, Any]) -> Access:
    service = client.meta.service_model.service_name
    if (service, operation_name) == ("athena", "StartQueryExecution"):
        return ("sql", str.__str__(api_params["QueryString"]), "athena")
    if service == "dynamodb" and "Execute" in operation_name:
        return _partiql(api_params.get("Statements") or api_params.get("TransactStatements") or [api_params])
    names = [api_params[key] for key in _AWS_NAMES if key in api_params]
    if service == "events":
        names += [entry.get("EventBusName", "default") for entry in api_params.get("Entries", ())]
    names += api_params.get("RequestItems", ())
    names += [action["TableName"] for item in api_params.get("TransactItems", ()) for action in item.values()]
    source = api_params.get("CopySource", "")
    source = source if isinstance(source, str) else source["Bucket"]
    return ("aws", service, operation_name, [str.__str__(name) for name in names], str.__str__(source))


def _partiql(statements: list[dict[str, Any]]) -> Access:
    """The statements of one call all read, or all write."""
    texts = [str.__str__(each["Statement"]) for each in statements]
    tables = [found[1] or found[2] for text in texts if (found := sys.modules["re"].match(_PARTIQL_TABLE, text))]
    reads = texts[0].lstrip().upper().startswith("SELECT")
    return ("aws", "dynamodb", "Query" if reads else "BatchWriteItem", tables, "")


def _presigned_url(client: Any, ClientMethod: str, Params: Any = None, *args: object, **kwargs: object) -> Access:
    return _aws(client, client.meta.method_to_api_mapping[ClientMethod], Params or {})


def _presigned_post(client: object, Bucket: str, *args: object, **kwargs: object) -> Access:
    return _aws(client, "PostObject", {"Bucket": Bucket})


def _batched(operation: str) -> Describe:
    return lambda writer, *args, **kwargs: ("aws", "dynamodb", operation, [str.__str__(writer._table_name)], "")


def _request(client: object, request: Any, **options: object) -> Access:
    return ("http", str.__str__(request.method), str(request.url).partition("?")[0])


def _task_sent(app: object, name: str, *args: object, **options: Any) -> Access | None:
    queue = options.get("queue") or ""
    return None if options.get("retries") else ("task", str.__str__(name), str(getattr(queue, "name", queue)), True)


def _task_applied(task: Any, *args: object, **options: object) -> Access | None:
    return _task_sent(task.app, task.name, **options) if task.app.conf.task_always_eager else None


def _note_signature(frame: FrameType, result: object, signature: Any, *args: object) -> None:
    _signatures.setdefault(signature["task"], {}).update(dict.fromkeys(nearest_places(frame)))


def _sending_signature(stack: Stack, frame: FrameType) -> None:
    if not stack.places and not stack.built:
        stack.built += _signatures.get(frame.f_locals["self"]["task"], ())


def _report_run(task: Any) -> None:
    """A task runs at its own function, which is not on the stack yet."""
    function = sys.modules["inspect"].unwrap(task.run)
    code, stack = function.__code__, Stack(None)
    path = application_path(code.co_filename, function.__module__)
    stack.places, stack.root = [(path, code.co_firstlineno, function_of(code))] if path else [], "celery"
    report(("task", str.__str__(task.name), "", False), stack, None)


def _tracing_tasks(build_tracer: Function) -> Function:
    @wraps(build_tracer)
    def build(name: str, task: object, *args: object, **kwargs: object) -> Function:
        run = build_tracer(name, task, *args, **kwargs)

        def run_task(*args: object, **kwargs: object) -> object:
            with suppress(Exception):
                _report_run(task)
            try:
                return run(*args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise

        return run_task

    return build


def register() -> None:
    for library, client in (("redis", "Redis"), ("valkey", "Valkey")):
        for package in (library, f"{library}.asyncio"):
            record(f"{package}.client", f"{client}.execute_command PubSub.execute_command", _redis)
            record(f"{package}.client", "Pipeline.execute_command Pipeline.immediate_execute_command", _redis)
            record(f"{package}.cluster", f"{client}Cluster.execute_command ClusterPipeline.execute_command", _redis)
        record(f"{library}.commands.core", "Script.__call__ AsyncScript.__call__", _redis_script)

    record("botocore.client", "BaseClient._make_api_call", _aws)
    record("aiobotocore.client", "AioBaseClient._make_api_call", _aws)
    record("botocore.signers", "generate_presigned_url", _presigned_url)
    record("botocore.signers", "generate_presigned_post", _presigned_post)
    record("boto3.dynamodb.table", "BatchWriter.put_item", _batched("PutItem"))
    record("boto3.dynamodb.table", "BatchWriter.delete_item", _batched("DeleteItem"))
    visit("boto3.dynamodb.table", "_flush", mark_internal)

    record("requests.sessions", "Session.send", _request)
    for package in ("httpx", "httpx2"):
        record(f"{package}._client", "Client.send AsyncClient.send", _request)

    record("celery.app.base", "Celery.send_task", _task_sent)
    record("celery.app.task", "Task.apply", _task_applied)
    after("celery.canvas", "Signature.__init__", _note_signature)
    visit("celery.canvas", "apply_async apply", _sending_signature)
    replace("celery.app.trace", "build_tracer", _tracing_tasks)
