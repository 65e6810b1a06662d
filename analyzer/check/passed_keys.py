"""Object keys and routing keys that callers hand to a helper. Its flow has no key, so the text has to tell."""

import re
from collections import defaultdict
from collections.abc import Iterator

from analyzer.check.change import Change
from analyzer.check.findings import Finding
from analyzer.check.pairing import in_reading_order
from analyzer.check.routing import is_routed
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.resource import Resource
from analyzer.queries.supply import WRITER

_STRING = re.compile(r"""(?<=["'])[\w{][^"'\s]*(?=["'])""")
_FIELD = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[sd]")
_FIXED_START = re.compile(r"[^*#$]*")


def find_unpassed_keys(change: Change) -> Iterator[Finding]:
    """A warning for each reader's key that the change takes out of the repository, if a writer may be handed it."""
    helpers = {flow.resource for flow in change.after.flows if flow.repo == change.repo and _takes_any_key(flow)}
    readers: dict[tuple[Resource, str], list[Flow]] = defaultdict(list)
    for name in helpers:
        flows = [flow for group in change.uses_after.named(name) for flow in group.flows]
        written = [key for flow in flows if flow.writes for key in flow.details.keys if _start(key)]
        for reader in filter(WRITER.depends, flows):
            for key in (key for key in reader.details.keys if not any(_fits(name, key, each) for each in written)):
                readers[name, key].append(reader)
    for (name, key), flows in sorted(readers.items()):
        removed = (text for text in _STRING.findall(change.edits.removed_text) if _fits(name, key, text))
        if (text := next(removed, "")) and not _is_still_written(change, name, key, flows):
            yield Finding(
                "last-writer",
                name,
                f"{name} may have no writer left for the key {key}, which is still read",
                change.edits.where_removed(text),
                in_reading_order(flows),
                doubt="a writer takes its key from its callers, and the last text that fits this key is gone",
                help="keep a writer for this key until the other end has changed",
                detail=key,
            )


def _takes_any_key(flow: Flow) -> bool:
    has_keys = flow.kind == "amqp" or kind_called(flow.kind).is_bucket
    return has_keys and WRITER.provides(flow) and not all(map(_start, flow.details.keys or [""]))


def _is_still_written(change: Change, name: Resource, key: str, readers: list[Flow]) -> bool:
    """A reader spells its own key, on its line or elsewhere in a file that the change leaves alone."""
    edits = change.edits
    own = [flow for flow in readers if flow.repo == change.repo]
    files = {flow.path for flow in own if edits.old_lines(flow.path) == edits.new_lines(flow.path)}
    for place, line in change.text.find(re.compile(re.escape(_start(key)))):
        is_readers = place.path in files or any(flow.location == place for flow in own)
        if not is_readers and any(_fits(name, key, text) for text in _STRING.findall(line)):
            return True
    return False


def _start(key: str) -> str:
    found = _FIXED_START.match(key)
    return found[0].rstrip("/.") if found else ""


def _fits(name: Resource, key: str, text: str) -> bool:
    """Whether a string of the code could be a reader's key, or the folder that it is in."""
    text, start = _FIELD.sub("*", text), _start(key)
    if not start or not text.startswith(start):
        return False
    return is_routed(key, text) if name.kind == "amqp" else text[len(start) :][:1] in ("", "/", "*", ".")
