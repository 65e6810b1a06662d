"""TCP segments from a pcap or pcapng file, and one direction of a connection put back in order."""

import io
import struct
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import dpkt

from analyzer import limits
from analyzer.errors import InputError
from analyzer.logs.log_file import LogFile

PCAP_MAGICS = (b"\xd4\xc3\xb2\xa1", b"\xa1\xb2\xc3\xd4", b"\x4d\x3c\xb2\xa1", b"\xa1\xb2\x3c\x4d")
PCAPNG_MAGIC = b"\n\r\r\n"

_SEQUENCE_SPACE = 1 << 32
_DAMAGE = (dpkt.Error, struct.error, ValueError, IndexError, AttributeError, RecursionError)

Endpoint = tuple[bytes, int]


class Segment(NamedTuple):
    time: float
    source: Endpoint
    target: Endpoint
    sequence: int
    acknowledged: int | None
    opens: bool
    payload: bytes


def _raw_ip(packet: bytes) -> Any:
    return dpkt.ip6.IP6(packet) if packet[0] >> 4 == 6 else dpkt.ip.IP(packet)


_LINK_LAYERS: dict[int, Callable[[bytes], Any]] = {
    **dict.fromkeys((0, 108), lambda packet: _raw_ip(packet[4:])),
    **dict.fromkeys((12, 14, 101, 228, 229), _raw_ip),
    1: lambda packet: dpkt.ethernet.Ethernet(packet).data,
    113: lambda packet: dpkt.sll.SLL(packet).data,
    276: lambda packet: dpkt.sll2.SLL2(packet).data,
}


class _WholeReads:
    """The capture as dpkt reads it, refusing the lengths that only damage gives."""

    name = "capture"

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream

    def read(self, size: int) -> bytes:
        if not 0 <= size <= limits.LOG_RECORD_BYTES:
            raise ValueError(size)
        data = self._stream.read(size)
        if 0 < len(data) < size:
            raise ValueError(size)
        return data


def read_segments(source: LogFile) -> Iterator[Segment]:
    open_capture = dpkt.pcapng.Reader if source.head.startswith(PCAPNG_MAGIC) else dpkt.pcap.Reader
    try:
        capture = open_capture(_WholeReads(source.binary))
        network_layer = _LINK_LAYERS.get(capture.datalink())
        if network_layer is None:
            raise InputError(f"link type {capture.datalink()} is not supported; capture on Ethernet, loopback or `any`")
        if isinstance(capture, dpkt.pcapng.Reader) and len(set(_link_types(source.head))) > 1:
            source.skip(0, "packets of a second link type; capture on one interface, or on `any`")
        for time, packet in capture:
            try:
                segment = _segment(float(time), network_layer(packet))
            except _DAMAGE:
                source.skip(0, "a damaged packet")
                continue
            if segment:
                yield segment
    except _DAMAGE:
        source.skip(0, "the capture is cut short or damaged")


def _link_types(head: bytes) -> Iterator[int]:
    """Those of the interfaces that the start of a pcapng file describes. dpkt reads every packet as of the first."""
    order = "<" if head[8:9] == b"\x4d" else ">"
    at, size = 0, 1
    while size and at + 12 <= len(head):
        block, size, link_type = struct.unpack_from(f"{order}IIH", head, at)
        if block == dpkt.pcapng.PCAPNG_BT_IDB:
            yield link_type
        at += size


def _segment(time: float, ip: Any) -> Segment | None:
    if not isinstance(ip, dpkt.ip.IP | dpkt.ip6.IP6) or not isinstance(tcp := ip.data, dpkt.tcp.TCP):
        return None
    return Segment(
        time,
        (ip.src, tcp.sport),
        (ip.dst, tcp.dport),
        tcp.seq,
        tcp.ack if tcp.flags & dpkt.tcp.TH_ACK else None,
        bool(tcp.flags & dpkt.tcp.TH_SYN),
        tcp.data,
    )


class Stream:
    """One direction. Its methods yield the new bytes in order, and None where some were never captured."""

    def __init__(self) -> None:
        self.from_start = False
        self._first: int | None = None
        self._next = 0
        self._held: dict[int, bytes] = {}

    def add(self, segment: Segment) -> Iterator[bytes | None]:
        sequence = (segment.sequence + segment.opens) % _SEQUENCE_SPACE
        # A keep-alive repeats the sequence number before the next, with a zero byte.
        if self._first is None and (segment.opens or segment.payload not in (b"", b"\0")):
            self._first = self._next = sequence
            self.from_start = segment.opens
        if self._first is not None and len(segment.payload) > len(self._held.get(sequence, b"")):
            self._held[sequence] = segment.payload
            yield from self._release(give_up=len(self._held) > limits.TCP_HELD_SEGMENTS)

    def began_with(self, opening: Segment) -> bool:
        return self._first == (opening.sequence + 1) % _SEQUENCE_SPACE

    def acknowledge(self, sequence: int) -> Iterator[bytes | None]:
        """The peer has everything before `sequence`, so a hole there will not be sent again."""
        while self._held and self._ahead(sequence) >= min(map(self._ahead, self._held)):
            yield from self._release(give_up=True)

    def finish(self) -> Iterator[bytes | None]:
        while self._held:
            yield from self._release(give_up=True)

    def _ahead(self, sequence: int) -> int:
        half = _SEQUENCE_SPACE // 2
        return (sequence - self._next + half) % _SEQUENCE_SPACE - half

    def _release(self, *, give_up: bool) -> Iterator[bytes | None]:
        for sequence in sorted(self._held, key=self._ahead):
            if self._ahead(sequence) > 0:
                if not give_up:
                    return
                give_up, self._next = False, sequence
                yield None
            if fresh := self._held.pop(sequence)[-self._ahead(sequence) :]:
                self._next = (self._next + len(fresh)) % _SEQUENCE_SPACE
                yield fresh
