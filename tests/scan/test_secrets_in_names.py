"""Tokens and addresses that the code spells out reach neither a scan nor what is made of it."""

import json
import random
import string

import pytest

from analyzer.masking.scanned import mask_secrets, mask_topic, mask_url
from analyzer.sources.git import without_credentials
from tests.helpers import dfg, scan, write_files


@pytest.mark.parametrize(
    ("url", "masked"),
    [
        ("hooks.slack.com/services/team/bot/word", "hooks.slack.com/services/*/*/*"),
        ("hooks.slack.com/services/${HOOK}", "hooks.slack.com/services/${HOOK}"),
        ("discord.com/api/v10/webhooks/1/word/slack", "discord.com/api/v10/webhooks/*/*/slack"),
        ("api.telegram.org/bot1:word-word/sendMessage", "api.telegram.org/bot*/sendMessage"),
        ("acme.webhook.office.com/webhookb2/a@b/IncomingWebhook/c", "acme.webhook.office.com/webhookb2/*/*/*"),
        ("hooks.zapier.com/hooks/catch/12/word/", "hooks.zapier.com/hooks/catch/*/*/"),
        ("maker.ifttt.com/trigger/overdue/with/key/word", "maker.ifttt.com/trigger/overdue/with/key/*"),
        ("word.m.pipedream.net", "*.m.pipedream.net"),
        ("example.org/members/ada%40example.org/loans", "example.org/members/*/loans"),
    ],
)
def test_urls(url, masked):
    assert mask_url(url) == masked


@pytest.mark.parametrize(
    "name",
    [
        "v1alpha1/2010-04-01/getHTTPStatusCodes",
        "webhooks/pagerduty/rowlevelsecurity",
        "exports/Report_2024_01_31_Final.csv",
        "icons/logo@2x.png",
        "rechnungsuebersicht/kunden2024/q4fy2024/zgloszenia",
        "ipv4addr/k8scluster/htmltopdf/xmlrpcphp/route53zones",
        "internationalization:sha256checksum:${A1B2C3D4E5F6G7H8}",
    ],
)
def test_fixed_names_stay(name):
    assert mask_secrets(name) == name


@pytest.mark.parametrize("alphabet", ["0123456789abcdef", string.ascii_lowercase, string.ascii_letters + string.digits])
def test_random_tokens(alphabet):
    chance = random.Random(1)
    for length in [16, 24, 40] * 30:
        assert mask_secrets(f"feed/{''.join(chance.choices(alphabet, k=length))}/new") == "feed/*/new"


@pytest.mark.parametrize("letters", [string.ascii_lowercase, string.ascii_uppercase, string.ascii_letters, "abcdef"])
def test_short_tokens_of_letters_and_digits(letters):
    chance = random.Random(1)
    drawn = ("".join(chance.choices(letters + string.digits, k=length)) for length in [10, 12] * 200)
    tokens = [token for token in drawn if not token.isalpha()]
    assert sum(token in mask_secrets(f"feed/{token}/new") for token in tokens) <= len(tokens) // 100


@pytest.mark.parametrize(("length", "percent"), [(8, 20), (10, 6), (12, 4)])
def test_short_tokens_of_small_letters(length, percent):
    chance = random.Random(1)
    tokens = ["".join(chance.choices(string.ascii_lowercase, k=length)) for _ in range(500)]
    assert sum(token in mask_secrets(f"feed/{token}/new") for token in tokens) <= 5 * percent


def test_a_token_of_letters_and_digits_in_a_topic():
    assert mask_topic("devices/Zq7Wv2LpXe9KfT3b/state").startswith("devices/~")
    assert mask_topic("OrderShippedEventsV2-1A2B3C4D5E6F") == "OrderShippedEventsV2-1A2B3C4D5E6F"


def test_topics_that_differ_only_in_a_token_stay_apart(tmp_path):
    program = """
        import kafka
        def tell():
            kafka.KafkaProducer().send("alerts.9f86d081884c7d65", b"")
            kafka.KafkaProducer().send("alerts.2c26b46b68ffc68f", b"")
        def listen():
            kafka.KafkaConsumer("alerts.9f86d081884c7d65")
            kafka.KafkaConsumer("alerts.overdue")
    """
    report = json.loads(dfg("unused", write_files(tmp_path / "desk", {"tell.py": program}), "--format", "json").stdout)
    [unread] = report["written_never_read"]
    assert unread["resource"].startswith("kafka:alerts.~")
    assert [use["line"] for use in unread["used_by"]] == [4]
    assert [each["resource"] for each in report["outside"]] == ["kafka:alerts.overdue"]


def test_through_a_scan(tmp_path):
    token = "".join(random.Random(1).choices(string.ascii_letters, k=24))
    program = f"""
        import boto3, flask, redis, requests
        app = flask.Flask(__name__)

        @app.post("/updates/{token}")
        def updates():
            requests.post("https://chat.example.org/hooks/{token}")
            redis.Redis().get("member:ada@example.org:loans")
            boto3.client("s3").put_object(Bucket="scans", Key="cards/ada@example.org/{token}.pdf")
    """
    output = scan(write_files(tmp_path / "desk", {"web.py": program})).stdout
    assert token not in output
    assert "ada" not in output
    for kept in ("entry: route POST /updates/*", "chat.example.org/hooks/*", "member:*:loans", "key: cards/*/*.pdf"):
        assert kept in output


@pytest.mark.parametrize("user", ["ada@example.org:a/b", "ada:12/b@c", "ada:12/b", "word"])
def test_a_remote(user):
    assert without_credentials(f"https://{user}@example.org:8443/desk.git") == "https://example.org:8443/desk.git"


@pytest.mark.parametrize("token", ["9f86d081884c7d65", "9F86D081884C7D65", "123e4567-e89b-12d3-a456-426614174000"])
def test_a_token_in_a_host_or_topic(tmp_path, token):
    program = f"""
        import kafka, requests
        def tell():
            requests.post("https://{token}.hooks.example.org/overdue")
            kafka.KafkaProducer().send("alerts.{token}", b"")
            kafka.KafkaProducer().send("loans-2024-eu1", b"")
    """
    output = scan(write_files(tmp_path / "desk", {"tell.py": program})).stdout
    assert token.lower() not in output.lower()
    for kept in ("http:*.hooks.example.org/overdue", "kafka:alerts.~", "kafka:loans-2024-eu1"):
        assert kept in output


def test_the_configuration_may_spell_a_masked_name_out(tmp_path):
    host, topic = "9f86d081884c7d65.example.org", "alerts.9f86d081884c7d65"
    files = {
        "desk/tell.py": f"""
            import kafka, requests
            def tell():
                requests.get("https://{host}/fines")
                kafka.KafkaProducer().send("{topic}", b"")
        """,
        "desk/dfg.toml": f'[hosts]\n"{host}" = "ledger"\n[aliases]\n"kafka:{topic}" = "kafka:alarms"',
    }
    output = scan(write_files(tmp_path, files) / "desk").stdout
    assert "http:ledger/fines" in output
    assert "kafka:alarms" in output


def test_a_token_in_a_logged_topic():
    dataset = {"namespace": "kafka://broker:9092", "name": "alerts.9f86d081884c7d65"}
    event = {"eventType": "COMPLETE", "eventTime": "2026-01-01T10:00:00Z", "run": {"runId": "1"}}
    event |= {"job": {"namespace": "desk", "name": "tell"}, "inputs": [], "outputs": [dataset]}
    assert "kafka:alerts.*\t" in dfg("ingest", "--format", "openlineage", "-", stdin=json.dumps(event)).stdout
