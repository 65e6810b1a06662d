"""Buckets whose objects browsers fetch by URL, so that no code has to read them."""

import re
from collections.abc import Iterator, Mapping, Sequence

from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.leads import Access, Lead
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.mentions.document import Document
from analyzer.mentions.names import Repository

_PUBLIC = re.compile(
    r"public-read|publicRead|\bmake_public\(|\.(?:public_url|media_link)\b|blob\w*\.url\b|\.get_object_url\("
)
_STORAGE_HOST = re.compile(
    r"s3[\w.{}%-]*\.amazonaws\.com|digitaloceanspaces\.com|storage\.googleapis\.com|cloudfront\.net"
)
_ANY_BUCKET = re.compile(
    r"""(?:\}|%s|\)s|\+ *["'])\.(?:s3[\w.{}%-]*\.amazonaws|storage\.googleapis|[\w.]*digitaloceanspaces)\.com"""
    r"""|//(?:s3[\w.{}%-]*\.amazonaws|storage\.googleapis)\.com/(?:\$?\{|%[s(]|["'] *\+)"""
)
"""A URL in which the bucket is a variable."""


def served_buckets(repository: Repository, missing: Mapping[Resource, Access], flows: Sequence[Flow]) -> Iterator[Lead]:
    """A lead for each bucket without a reader whose writer's file makes objects public, or whose URL is built."""
    unread = {name for name, access in missing.items() if access == "read" and kind_called(name.kind).is_bucket}
    # A bucket that has readers may have none under one of its prefixes.
    keyed = [flow for flow in flows if flow.details.keys and kind_called(flow.kind).is_bucket]
    read = {(flow.resource, key) for flow in keyed if not flow.writes for key in flow.details.keys}
    unread |= {flow.resource for flow in keyed if any((flow.resource, key) not in read for key in flow.details.keys)}
    for bucket in sorted(unread):
        own = [flow for flow in flows if flow.resource == bucket and flow.repo == repository.name]
        writers = {place.path for flow in own if flow.writes for place in (flow.location, *flow.helpers)}
        names = {bucket.name, *(each.rpartition(".")[2] for flow in own for each in flow.details.settings)}
        for document in (file.document for file in repository.files) if own else ():
            if document.path in writers and (public := _PUBLIC.search(document.text)):
                yield _lead(bucket, repository, document, public.start(), "its objects may be made public")
            for host in _STORAGE_HOST.finditer(document.text):
                line = document.line_before(host.start()) + document.line_after(host.start())
                has_name = any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", line) for name in names)
                may_be_it = has_name or document.path in writers or _ANY_BUCKET.search(line)
                if may_be_it and not document.is_comment(host.start()):
                    yield _lead(bucket, repository, document, host.start(), "a URL may lead to its objects")
                    break


def _lead(bucket: Resource, repository: Repository, document: Document, at: int, reason: str) -> Lead:
    return Lead(
        bucket, "mention", Location(repository.name, document.path, document.line_at(at)), reason, access="read"
    )
