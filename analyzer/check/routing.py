"""Routing keys that lose their last publisher or their last binding, on an exchange that stays in use."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum

from analyzer.check.change import Change
from analyzer.check.findings import Finding, Place
from analyzer.check.pairing import in_reading_order
from analyzer.flows.flow import Flow
from analyzer.flows.names import as_glob, could_be, covers, is_pattern
from analyzer.flows.resource import Resource
from analyzer.queries.supply import CONSUMER, WRITER, Dependency
from analyzer.queries.uses import Uses, is_named

_EVERY_MESSAGE, _ANY_KEY = "#", "*"


class _Fit(IntEnum):
    NONE = 0
    MAYBE = 1
    SURE = 2


def find_unrouted(change: Change) -> Iterator[Finding]:
    for exchange in sorted(name for name in change.uses_after.names if name.kind == "amqp" and is_named(name)):
        then, now = _flows(change.uses_before, exchange), _flows(change.uses_after, exchange)
        # One edit can be seen from both ends. The consumer's side tells it.
        starved = list(_unserved(change, exchange, WRITER, then, now))
        yield from starved or _unserved(change, exchange, CONSUMER, then, now)


def _flows(uses: Uses, exchange: Resource) -> list[Flow]:
    return [flow for group in uses.named(exchange) for flow in group.flows]


def _unserved(
    change: Change, exchange: Resource, need: Dependency, then: list[Flow], now: list[Flow]
) -> Iterator[Finding]:
    had, has = list(filter(need.provides, then)), list(filter(need.provides, now))
    by_key: dict[str, list[Flow]] = defaultdict(list)
    # With none left at all, the exchange itself has lost its last writer or consumer.
    for flow in filter(need.depends, now) if has else ():
        for key in flow.details.keys:
            by_key[key].append(flow)
    for key, dependants in sorted(by_key.items()):
        formerly = [key, *_replaced_keys(dependants, then, now)]
        fits = {flow: max(_fit(each, flow) for each in formerly) for flow in had}
        was, left = max(fits.values(), default=_Fit.NONE), max(_fit(key, flow) for flow in has)
        if left >= was:
            continue
        lost = in_reading_order(flow for flow, fit in fits.items() if fit == was)
        doubt = "a part of a routing key is known only at run time" * (_Fit.MAYBE in (was, left))
        doubt = doubt or next((flow.details.guess for flow in (*lost, *dependants) if flow.details.guess), "")
        other = "publisher" if need is WRITER else "binding"
        role = "a queue is bound to" if need is WRITER else "is still published"
        yield Finding(
            need.kind,
            exchange,
            f"{exchange} {'may have' if doubt else 'has'} no {other} left for the routing key {key}, which {role}",
            _changed(change, lost, dependants, is_new=len(formerly) > 1),
            in_reading_order(dependants),
            lost,
            doubt,
            f"keep a {other} for this key until the other end has changed",
            detail=key,
        )


def _changed(change: Change, lost: list[Flow], dependants: list[Flow], *, is_new: bool) -> Place:
    return change.edits.cause_of_gain(dependants[0]) if is_new else change.edits.cause_of_loss(lost)


def _replaced_keys(dependants: list[Flow], then: list[Flow], now: list[Flow]) -> set[str]:
    """The keys that the same functions had at the base, and have no more, if they have a new one instead."""
    roles = {(flow.symbol, flow.writes) for flow in dependants}
    old, new = (
        {key for flow in flows if (flow.symbol, flow.writes) in roles for key in flow.details.keys}
        for flows in (then, now)
    )
    return old - new if any(set(flow.details.keys) - old for flow in dependants) else set()


def _fit(key: str, other: Flow) -> _Fit:
    """How well a binding's key fits a publisher, or a message's key a consumer."""
    if other.writes:
        return max(_routes(key, each) for each in other.details.keys or [_ANY_KEY])
    return max(_routes(each, key) for each in other.details.keys or [_EVERY_MESSAGE])


def is_routed(binding: str, key: str) -> bool:
    return _routes(binding, key) > _Fit.NONE


def _routes(binding: str, key: str) -> _Fit:
    if binding == key or _words_fit(binding.split("."), key.split(".")):
        return _Fit.MAYBE if key == _ANY_KEY and binding != _EVERY_MESSAGE else _Fit.SURE
    if not is_pattern(key) and "${" not in binding:
        return _Fit.NONE
    # An unknown part may hold dots, so only the fixed ends can be compared.
    ours, theirs = as_glob(binding.replace(".#", "*").replace("#.", "*").replace("#", "*")), as_glob(key)
    return _Fit.MAYBE if could_be(ours, theirs) else _Fit.NONE


def _words_fit(binding: Sequence[str], key: Sequence[str]) -> bool:
    """In a binding, `*` is one word and `#` any number of them."""
    reached = {0}
    for word in binding:
        if word == _EVERY_MESSAGE:
            reached = set(range(min(reached), len(key) + 1)) if reached else reached
        else:
            reached = {at + 1 for at in reached if at < len(key) and covers(word, key[at])}
    return len(key) in reached
