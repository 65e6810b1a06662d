"""The output of `redis-cli monitor`."""

import re

from analyzer import limits
from analyzer.logs.access import QUOTED
from analyzer.logs.log_file import LogFile
from analyzer.logs.recent import Recent
from analyzer.logs.recorder import Recorder
from analyzer.logs.redis_traffic import Client, Command, Traffic

LINE = r'\+?(\d{9,11})\.\d+ \[\d+ ([^"\n]{1,300})\] (?=")'

_LINE = re.compile(rf"{LINE}((?:{QUOTED} ?)++)\s*")
_ARGUMENT = re.compile(QUOTED)
_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{2})|(.))")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "a": "\a", "b": "\b"}


def read_monitor(source: LogFile, recorder: Recorder) -> None:
    traffic = Traffic(recorder, sees_inside_scripts=True)
    clients: Recent[str, Client] = Recent()
    client = Client("")
    transaction: list[Command] = []
    for number, line in source.lines():
        match = _LINE.fullmatch(line)
        if not match:
            if line.strip() in ("OK", "+OK"):
                recorder.recognised = True
            elif not line.isspace():
                source.skip(number, "cut short or not a MONITOR line")
            continue
        name, *arguments = map(_unescape, _ARGUMENT.findall(match[3]))
        command = Command(name.upper(), arguments, recorder.time(match[1]))
        # A script's commands belong to the client that called it.
        address = match[2]
        sender = client if address == "lua" else clients.get(address) or clients.put(address, _client(address))
        if sender is not client or len(transaction) >= limits.REDIS_TRANSACTION_COMMANDS:
            traffic.run(client, transaction)
            client, transaction = sender, []
        in_transaction = bool(transaction) or command.name == "MULTI"
        transaction.append(command)
        if not in_transaction or command.name in ("EXEC", "DISCARD"):
            traffic.run(client, transaction)
            transaction = []
    traffic.run(client, transaction)
    traffic.finish()


def _client(address: str) -> Client:
    return Client("" if address.startswith("unix:") else address.rpartition(":")[0].strip("[]"))


def _unescape(text: str) -> str:
    return _ESCAPE.sub(
        lambda escape: chr(int(escape[1], 16)) if escape[1] else _CONTROLS.get(escape[2], escape[2]), text
    )
