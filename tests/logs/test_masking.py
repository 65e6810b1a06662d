import base64
import random
import string
import uuid

import pytest

from analyzer import limits
from analyzer.masking.logged import Masker
from tests.logs.samples import MANY_WORDS, access_line, counts, ingest, monitor_lines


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
    assert Masker().key(key) == masked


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
    assert Masker().url("", path) == masked


def test_random_tokens_leave_nothing_behind():
    chance = random.Random(1)
    for _ in range(300):
        for token in (
            str(uuid.UUID(bytes=chance.randbytes(16))),
            chance.randbytes(16).hex(),
            base64.urlsafe_b64encode(chance.randbytes(32)).decode().rstrip("="),
            "".join(chance.choices(string.ascii_lowercase + string.digits, k=32)),
        ):
            assert Masker().url("", f"/reset/{token}") == "/reset/*"
            assert Masker().key(f"session:{token}") == "session:*"


@pytest.mark.parametrize(
    ("path", "masked"),
    [
        ("/members/maria.garcia/loans", "/members/*/loans"),
        ("/members/sunflower", "/members/*"),
        ("/shelves/kowalski", "/shelves/*"),
        ("/scans/Jane-Smith-card.pdf", "/scans/*.pdf"),
        ("/join/ipoqazuwekixovu", "/join/*"),
        ("/members/preferences", "/members/preferences"),
        ("/api/v2/overdue-loans/ratelimit", "/api/v2/overdue-loans/ratelimit"),
        ("/organisations/getOpeningHours.json", "/organisations/getOpeningHours.json"),
    ],
)
def test_only_words_stay(path, masked):
    assert counts(ingest(access_line(f"GET {path}"))) == {f"read http:*{masked}": 1}


def test_a_failed_request_is_masked_too():
    assert "/members/*/loans" in ingest(access_line("GET /members/secretxq/loans", 302)).stdout


def test_a_scan_vouches_for_its_words(tmp_path):
    (tmp_path / "scan.tsv").write_text("shop:a.py\ta.py:1 (SET)\tredis:opac:*\n")
    log = monitor_lines(["GET", "opac:kowalski"])
    assert counts(ingest(log)) == {"read redis:*:*": 1}
    assert counts(ingest(log, "--scan", tmp_path / "scan.tsv")) == {"read redis:opac:*": 1}


def test_words_that_vary_without_end_are_ids():
    paths = "".join(access_line(f"GET /tags/{tag}") for tag in MANY_WORDS)
    assert len(MANY_WORDS) > limits.LOG_SEGMENT_VARIETY
    assert counts(ingest(paths + access_line("GET /books"))) == {
        "read http:*/tags/*": len(MANY_WORDS),
        "read http:*/books": 1,
    }


def test_a_technical_word_may_be_a_first_name():
    masker = Masker()
    assert [masker.key(key) for key in ("user:max:cart", "price:max")] == ["user:*:cart", "price:max"]
