import base64
import random
import string
import uuid

import pytest

from analyzer import limits
from analyzer.logs.masking import mask_key, mask_path
from tests.logs.samples import access_line, counts, ingest, monitor_lines


@pytest.mark.parametrize(
    ("key", "masked"),
    [
        ("member:1850:loans", "member:*:loans"),
        ("member-17", "member-*"),
        ("member17", "member*"),
        ("member:ada17", "member:*"),
        ("{member:17}:loans", "{member:*}:loans"),
        ("login:ada.o'neil+x@example.org:tries", "login:*:tries"),
        ("service-6ce466d0-fd6a-11e5-82f5-e0accb9d11a6-templates", "service-*-templates"),
        ("visits:2026-03-01T10:00:00Z", "visits:*"),
        ("limit:203.0.113.9", "limit:*"),
        ("limit:2001:db8::ff00:beef", "limit:*"),
        ("sms:+4915112345678", "sms:*"),
        ("book:ISBN-0451524934", "book:*"),
        ("search:ada lovelace", "search:*"),
        ("search:q=ada", "search:q=*"),
        ("page:https://example.org/ada?x=1", "page:*"),
        ('memo:{"name": "ada"}', "memo:*"),
        ("oauth2:v2:top10:featureFlags:24h", "oauth2:v2:top10:featureFlags:24h"),
    ],
)
def test_keys(key, masked):
    assert mask_key(key) == masked


@pytest.mark.parametrize(
    ("path", "masked"),
    [
        ("/v1.2/books/17/loans?member=ada", "/v1.2/books/*/loans"),
        ("/members/ada%40example.org", "/members/*"),
        ("/members/cus_Nf3kD92kQ1/cards", "/members/*/cards"),
        ("/scans/page-17.pdf;jsessionid=ada", "/scans/*.pdf"),
        ("/.well-known/openid-configuration", "/.well-known/openid-configuration"),
    ],
)
def test_paths(path, masked):
    assert mask_path(path) == masked


def test_random_tokens_leave_nothing_behind():
    chance = random.Random(1)
    for _ in range(300):
        for token in (
            str(uuid.UUID(bytes=chance.randbytes(16))),
            chance.randbytes(16).hex(),
            base64.urlsafe_b64encode(chance.randbytes(32)).decode().rstrip("="),
            "".join(chance.choices(string.ascii_lowercase + string.digits, k=32)),
        ):
            assert mask_path(f"/reset/{token}") == "/reset/*"
            assert mask_key(f"session:{token}") == "session:*"


def test_words_that_vary_without_end_are_ids():
    names = [f"secret{a}{b}" for a in "aeiou" for b in string.ascii_lowercase]
    names += [name + "a" for name in names]
    assert len(names) > limits.LOG_SEGMENT_VARIETY
    keys = monitor_lines(*(["GET", f"member:{name}:loans"] for name in names), ["GET", "books:new"])
    assert counts(ingest(keys)) == {"read redis:member:*:loans": len(names), "read redis:books:new": 1}
    paths = "".join(access_line(f"GET /members/{name}") for name in names)
    assert counts(ingest(paths)) == {"read http:*/members/*": len(names)}
