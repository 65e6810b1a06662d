"""Redis traffic in a packet capture. Replies are matched to commands, so those that failed do not count."""

import re
import shlex
from collections import deque
from collections.abc import Iterator
from ipaddress import ip_address

from analyzer import limits
from analyzer.logs.log_file import LogFile
from analyzer.logs.recent import Recent
from analyzer.logs.recorder import Recorder
from analyzer.logs.redis_traffic import Client, Command, Traffic
from analyzer.logs.resp import COMMAND_START, Decoder, Failure, Inline, ProtocolError, Push
from analyzer.logs.tcp import Endpoint, Segment, Stream, read_segments

_REDIS_PORT = 6379
_TYPED_COMMAND = re.compile(r" *[A-Za-z][A-Za-z._]+(?: |$)(?!.* HTTP/1\.)")
_NOTICES = frozenset(prefix + word for prefix in ("", "p", "s") for word in ("subscribe", "unsubscribe", "message"))


class _Connection:
    def __init__(self, client: Endpoint, server: Endpoint, capture: "_Capture") -> None:
        self.server = server
        self.requests, self._replies = Stream(), Stream()
        self._capture = capture
        self._client = Client(str(ip_address(client[0])))
        self._request_decoder: Decoder | None = None
        self._reply_decoder = Decoder(inline=False)
        self._waiting: deque[Command] = deque()
        self._transaction: list[Command] = []
        self._subscribed = False
        self._intact = True
        self._time = 0.0

    def add(self, segment: Segment) -> None:
        self._time = segment.time
        if segment.target == self.server:
            if segment.acknowledged is not None:
                self._read_replies(self._replies.acknowledge(segment.acknowledged))
            self._read_requests(self.requests.add(segment))
        else:
            if segment.acknowledged is not None:
                self._read_requests(self.requests.acknowledge(segment.acknowledged))
            self._read_replies(self._replies.add(segment))

    def finish(self) -> None:
        self._read_requests(self.requests.finish())
        self._read_replies(self._replies.finish())
        if self._request_decoder and self._request_decoder.midway:
            self._lose_requests()
        self._stop_waiting()

    def _read_requests(self, chunks: Iterator[bytes | None]) -> None:
        for chunk in chunks:
            if chunk is None:
                self._lose_requests()
                continue
            if self._request_decoder is None:
                # The first bytes may be the middle of a value, which must not be taken for a command.
                if start := COMMAND_START.search(chunk):
                    chunk = chunk[start.start() :]
                elif not (self._intact and self.requests.from_start):
                    continue
                self._request_decoder = Decoder(inline=True)
            try:
                for message in self._request_decoder.feed(chunk):
                    self._request(message)
            except ProtocolError:
                self._lose_requests()

    def _lose_requests(self) -> None:
        if self._request_decoder and self._capture.is_redis(self.server):
            self._capture.recorder.skip(0, "a command was not captured whole")
        self._request_decoder, self._intact = None, False

    def _request(self, message: object) -> None:
        words = _words(message)
        if not words:
            return
        if not isinstance(message, Inline):
            self._capture.servers.put(self.server, True)
        command = Command(words[0].upper(), words[1:], self._capture.recorder.time(str(self._time // 1)))
        if command.name.lower() in _NOTICES:
            # These are answered once for each channel.
            self._subscribed = True
            self._settle(command)
            return
        self._waiting.append(command)
        if len(self._waiting) > limits.REDIS_WAITING_COMMANDS:
            self._stop_waiting()

    def _read_replies(self, chunks: Iterator[bytes | None]) -> None:
        for chunk in chunks:
            try:
                if chunk is None:
                    raise ProtocolError
                for reply in self._reply_decoder.feed(chunk):
                    if self._waiting and not self._is_notice(reply):
                        self._capture.servers.put(self.server, True)
                        self._settle(self._waiting.popleft()._replace(reply=reply), answered=True)
            except ProtocolError:
                self._reply_decoder = Decoder(inline=False)
                self._stop_waiting()

    def _is_notice(self, reply: object) -> bool:
        if isinstance(reply, Push):
            return True
        return self._subscribed and isinstance(reply, list) and bool(reply) and str(reply[0]) in _NOTICES

    def _stop_waiting(self) -> None:
        """With no reply to say otherwise, a command ran."""
        while self._waiting:
            self._settle(self._waiting.popleft())

    def _settle(self, command: Command, *, answered: bool = False) -> None:
        if not self._capture.is_redis(self.server):
            return
        ran = [command]
        if command.name in ("EXEC", "DISCARD"):
            queued, self._transaction = self._transaction[1:], []
            if isinstance(command.reply, list):
                ran += (one._replace(reply=reply) for one, reply in zip(queued, command.reply, strict=False))
            elif not answered and command.name == "EXEC":
                ran += queued
        elif self._is_queued(command):
            self._transaction.append(command)
            return
        succeeded = [one for one in ran if not isinstance(one.reply, Failure)]
        for one in ran:
            if isinstance(one.reply, Failure):
                self._capture.traffic.fail(self._client, one)
        self._capture.traffic.run(self._client, succeeded)

    def _is_queued(self, command: Command) -> bool:
        if isinstance(command.reply, Failure) or len(self._transaction) >= limits.REDIS_WAITING_COMMANDS:
            return False
        return command.name == "MULTI" or (bool(self._transaction) and command.reply in ("QUEUED", None))


def _words(message: object) -> list[str]:
    if isinstance(message, Inline):
        try:
            return shlex.split(message) if _TYPED_COMMAND.match(message) else []
        except ValueError:
            return []
    return [word if isinstance(word, str) else "" for word in message] if isinstance(message, list) else []


class _Capture:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.traffic = Traffic(recorder, sees_inside_scripts=False)
        self.servers: Recent[Endpoint, bool] = Recent()
        self.connections: Recent[frozenset[Endpoint], _Connection] = Recent(
            limits.REDIS_CONNECTIONS, _Connection.finish
        )

    def is_redis(self, endpoint: Endpoint) -> bool:
        return endpoint[1] == _REDIS_PORT or bool(self.servers.get(endpoint))

    def add(self, segment: Segment) -> None:
        key = frozenset((segment.source, segment.target))
        connection = self.connections.get(key)
        dials = segment.opens and segment.acknowledged is None
        if connection and dials and not connection.requests.began_with(segment):
            self.connections.drop(key)
            connection = None
        if connection is None:
            if not (dials or self.is_redis(segment.target) or self._opens_with_command(segment)):
                return
            connection = self.connections.put(key, _Connection(segment.source, segment.target, self))
        connection.add(segment)

    def _opens_with_command(self, segment: Segment) -> bool:
        """A reply can look like a command too, but servers listen below the ports that clients are given."""
        towards_server = segment.target[1] < segment.source[1] and not self.is_redis(segment.source)
        return towards_server and COMMAND_START.match(segment.payload) is not None


def read_capture(source: LogFile, recorder: Recorder) -> None:
    capture = _Capture(recorder)
    for segment in read_segments(source):
        capture.add(segment)
    capture.connections.clear()
    capture.traffic.finish()
