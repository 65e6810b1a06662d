import re
from pathlib import Path

import pytest

from tests.helpers import dfg, git_repository, scan, write_files


def server(*routes):
    views = (f"@app.{verb}({path!r})\ndef view_{at}(): ...\n" for at, (verb, path) in enumerate(map(str.split, routes)))
    return "from flask import Flask\napp = Flask(__name__)\n" + "".join(views)


def client(call):
    return f"import os, requests\nURL = os.environ['API_URL']\ndef ask(number, host):\n    requests.{call}\n"


def calls(folder, files):
    """The endpoint and the metadata of each row that is no route's own."""
    rows = scan(write_files(folder, files), "--jobs", 1).rows
    return [(row[0] if row[0].startswith("http:") else row[2], row[4]) for row in rows if "serves: " not in row[4]]


BILLING = server("get /invoices/<id>", "get /invoices/latest", "post /api/v1/refunds", "get /health", "get /<page>")


@pytest.mark.parametrize(
    ("call", "endpoint", "note"),
    [
        ("get(f'{URL}/invoices/{number}')", "billing/invoices/*", ""),
        ("get(URL + '/invoices/latest/')", "billing/invoices/latest", ""),
        ("get(URL + '/invoices/7')", "billing/invoices/*", ""),
        ("get(URL + '/invoices/latest.json')", "billing/invoices/latest", ""),
        ("get('http://billing:8000/health')", "billing/health", ""),
        ("post(URL + '/refunds')", "billing/api/v1/refunds", "guess"),
        ("get('http://localhost:8000/invoices/7')", "billing/invoices/*", "guess"),
        ("get('https://api.example.com/invoices/7')", "api.example.com/invoices/7", ""),
        ("delete(URL + '/invoices/7')", "${API_URL}/invoices/7", "reason"),
        ("get(URL + '/health')", "${API_URL}/health", "reason"),
        ("get(URL + '/api/v1/invoices/7')", "billing/invoices/*", "guess"),
        ("get(URL + '/books/v1/invoices/7')", "${API_URL}/books/v1/invoices/7", "reason"),
        ("get(URL + '/v1/invoices/overdue')", "${API_URL}/v1/invoices/overdue", "reason"),
        ("get(URL + '/orders')", "${API_URL}/orders", "reason"),
        ("get(f'https://{host}/invoices/{number}')", "*/invoices/*", "reason"),
    ],
)
def test_a_call_meets_the_route_that_fits(tmp_path, call, endpoint, note):
    [(found, metadata)] = calls(tmp_path, {"billing/main.py": BILLING, "shop/main.py": client(call)})
    assert found == f"http:{endpoint}"
    assert [key for key in ("guess", "reason") if f"{key}: " in metadata] == ([note] if note else [])


def test_an_extension_does_not_make_a_plain_path_tell_its_service(tmp_path):
    files = {"billing/main.py": server("get /status.json"), "shop/main.py": client("get(URL + '/status.json')")}
    [(found, metadata)] = calls(tmp_path, files)
    assert found == "http:${API_URL}/status.json"
    assert "too plain" in metadata


@pytest.mark.parametrize("key", ["${API_URL}", "API_URL"])
def test_a_call_that_two_services_fit_is_a_gap_until_its_host_is_named(tmp_path, key):
    files = {"billing/main.py": BILLING, "old/main.py": BILLING, "shop/main.py": client("get(URL + '/invoices/7')")}
    assert calls(tmp_path, files)[0][0] == "http:${API_URL}/invoices/7"
    assert "2 routes fit: http:billing/invoices/*; http:old/invoices/*" in dfg("gaps", tmp_path).stdout
    assert calls(tmp_path, {"dfg.toml": f'[hosts]\n"{key}" = "old"\n'})[0][0] == "http:old/invoices/*"


def test_gaps_lists_the_unlinked_calls_to_one_host_together(tmp_path):
    files = {
        "billing/main.py": BILLING,
        "shop/a.py": client("get(URL + '/ab')"),
        "shop/b.py": client("put(URL + '/cd')"),
    }
    printed = dfg("gaps", write_files(tmp_path, files)).stdout
    assert printed.count("unlinked-call") == 1
    assert "2 calls to `${API_URL}`" in printed
    assert "GET /ab at shop:a.py:4" in printed
    assert "PUT /cd at shop:b.py:4" in printed


def test_who_says_what_it_cannot_know_of_routes_and_calls(tmp_path):
    files = {"billing/main.py": BILLING, "shop/main.py": client("get(URL + '/invoices/latest')")}
    write_files(tmp_path, files | {"shop/lost.py": client("get(URL + '/orders')")})
    uncalled, called, lost = (
        dfg("who", path, tmp_path).stdout for path in ("/api/v1/refunds", "/invoices/latest", "/orders")
    )
    assert "no scanned code calls it" in uncalled
    assert "no scanned code calls it" not in called
    assert "only calls from Python are listed" in called
    assert "not linked: no scanned route fits" in lost


def test_a_public_host_is_linked_when_the_configuration_names_it(tmp_path):
    files = {
        "dfg.toml": '[hosts]\n"pay.example.com" = "billing"\n',
        "billing/main.py": BILLING,
        "shop/main.py": client("get('https://pay.example.com:8443/health')"),
    }
    assert calls(tmp_path, files)[0][0] == "http:billing/health"


IN_HOUSE = """
    from acme_sdk import BaseClient

    class Invoices(BaseClient):
        def one(self, number):
            return self.get(f"/invoices/{number}")

        def cached(self):
            return self.get("last-invoice")
"""


def test_a_client_with_an_unscanned_base_links_as_a_guess_or_not_at_all(tmp_path):
    assert calls(tmp_path, {"shop/main.py": IN_HOUSE}) == []
    [(found, metadata)] = calls(tmp_path, {"billing/main.py": BILLING})
    assert found == "http:billing/invoices/*"
    assert "guess: " in metadata
    assert [found for found, _ in calls(tmp_path, {"old/main.py": BILLING})] == ["http:?"]


def test_a_gateway_is_not_linked_to_its_own_route(tmp_path):
    gateway = client("get(f'{URL}/invoices/{number}')").replace(
        "def ask", "from flask import Flask\n@Flask(__name__).get('/invoices/<number>')\ndef ask"
    )
    assert calls(tmp_path, {"gateway/main.py": gateway})[0][0] == "http:${API_URL}/invoices/*"


def test_in_a_monorepo_the_hosts_name_picks_the_service(tmp_path):
    compose = """
        services:
          shop: {build: shop, environment: {API_URL: "http://pay:80"}}
          invoices: {build: billing, container_name: pay}
          old: {build: old}
    """
    files = {"billing/main.py": BILLING, "old/main.py": BILLING, "shop/main.py": client("get(URL + '/invoices/7')")}
    git_repository(tmp_path / "all", {**files, "compose.yaml": compose})
    [(found, metadata)] = calls(tmp_path, {})
    assert found == "http:all/invoices/*"
    assert "scope: billing" in metadata
    assert "guess" not in metadata


def test_the_configuration_can_name_one_service_of_a_monorepo(tmp_path):
    files = {"new/main.py": BILLING, "old/main.py": BILLING, "shop/main.py": client("get(URL + '/invoices/7')")}
    git_repository(tmp_path / "all", files)
    assert calls(tmp_path, {})[0][0] == "http:${API_URL}/invoices/7"
    [(found, metadata)] = calls(tmp_path, {"dfg.toml": '[hosts]\nAPI_URL = "all:old"\n'})
    assert found == "http:all/invoices/*"
    assert "scope: old" in metadata


def test_the_manuals_rule_teaches_an_in_house_client(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "http.md").read_text(encoding="utf-8")
    rule = next(block for block in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL) if "[flows]" in block)
    made = "\n    import os\n    Invoices(os.getenv('BILLING', 'http://me:secret@localhost:9000')).one(1)\n"
    files = {
        "dfg.toml": 'rules = ["acme.toml"]\n',
        "acme.toml": rule,
        "billing/main.py": BILLING,
        "shop/main.py": IN_HOUSE + made,
    }
    [(found, metadata)] = [call for call in calls(tmp_path, files) if "Invoices.one" in call[1]]
    assert found == "http:billing/invoices/*"
    assert "guess" not in metadata
    assert "secret" not in metadata


def requests_to(base, *paths):
    return "import os, requests\ndef ask(host):\n" + "".join(f"    requests.get({base} + {path!r})\n" for path in paths)


def test_a_setting_that_is_named_after_a_service_picks_it(tmp_path):
    files = {
        "acme-billing/main.py": BILLING,
        "acme-old/main.py": BILLING,
        "acme-shop/main.py": requests_to("os.environ['BILLING_API_URL']", "/invoices/7"),
    }
    [(found, metadata)] = calls(tmp_path, files)
    assert found == "http:acme-billing/invoices/*"
    assert "guess: " in metadata


@pytest.mark.parametrize("base", ["os.environ['API_URL']", "input()"])
def test_the_other_calls_through_one_client_settle_a_path_that_two_services_have(tmp_path, base):
    files = {
        "billing/main.py": server("get /invoices", "get /refunds/open", "get /refunds/paid"),
        "old/main.py": server("get /invoices"),
        "shop/main.py": requests_to(base, "/invoices", "/refunds/open", "/refunds/paid"),
    }
    found = dict(calls(tmp_path, files))
    assert sorted(found) == ["http:billing/invoices", "http:billing/refunds/open", "http:billing/refunds/paid"]
    assert "guess: " in found["http:billing/invoices"]


def test_another_api_that_shares_one_path_with_a_service_is_not_linked(tmp_path):
    files = {
        "billing/main.py": server("get /payments/<id>", "get /refunds/open"),
        "shop/own.py": requests_to("os.environ['API_URL']", "/payments/7", "/refunds/open"),
        "shop/card.py": requests_to("os.environ['CARDS_URL']", "/payments/7", "/payments/7/events", "/disputes"),
    }
    assert sorted(found for found, _ in calls(tmp_path, files) if "/payments/" in found) == [
        "http:${CARDS_URL}/payments/7",
        "http:${CARDS_URL}/payments/7/events",
        "http:billing/payments/*",
    ]


@pytest.mark.parametrize(("count", "host"), [(2, "pay.example.com"), (3, "billing")])
def test_a_public_host_is_the_service_that_several_of_its_paths_fit(tmp_path, count, host):
    paths = ["/invoices", "/refunds/open", "/refunds/paid"][:count]
    files = {
        "billing/main.py": server(*(f"get {path}" for path in paths)),
        "shop/main.py": requests_to("'https://pay.example.com'", *paths),
    }
    assert sorted(found for found, _ in calls(tmp_path, files)) == [f"http:{host}{path}" for path in paths]


def test_an_unknown_host_is_the_service_that_most_of_its_short_paths_fit(tmp_path):
    paths = ["/invoices", "/payers", "/refunds"]
    files = {
        "billing/main.py": server(*(f"get {path}" for path in paths)),
        "old/main.py": server("get /invoices"),
        "shop/main.py": requests_to("input()", *paths),
    }
    assert sorted(found for found, _ in calls(tmp_path, files)) == [f"http:billing{path}" for path in paths]


def test_a_service_s_own_client_is_not_linked_to_another_that_shares_a_path(tmp_path):
    paths = ["/invoices/open", "/payers/all", "/refunds/open", "/refunds/paid"]
    files = {
        "billing/main.py": server(*(f"get {path}" for path in paths)),
        "billing/client.py": requests_to("os.environ['API_URL']", *paths, "/files/all"),
        "old/main.py": server("get /invoices/open", "get /files/all"),
    }
    expected = [*(f"http:billing{path}" for path in paths), "http:old/files/all"]
    assert sorted(found for found, _ in calls(tmp_path, files)) == expected


def test_a_service_called_api_is_not_the_host_of_every_url_with_that_word(tmp_path):
    files = {"api/main.py": BILLING, "shop/main.py": client("get('https://api.example.com/api/invoices/7')")}
    assert calls(tmp_path, files)[0][0] == "http:api.example.com/api/invoices/7"


def test_the_start_that_a_base_url_holds_is_learnt_from_several_calls(tmp_path):
    paths = ["/invoices", "/payers", "/refunds"]
    files = {
        "billing/main.py": server("get /payers", *(f"get /api/v2{path}" for path in paths)),
        "shop/main.py": requests_to("input()", *paths),
    }
    assert sorted(found for found, _ in calls(tmp_path, files)) == [f"http:billing/api/v2{path}" for path in paths]


@pytest.mark.parametrize(
    ("file", "paths", "host"),
    [
        ("billing_client.py", ["/invoices"], "acme-billing/api"),
        ("stripe_billing_client.py", ["/invoices"], "*"),
        ("mailer.py", ["/invoices"], "*"),
        ("billing_client.py", ["/invoices", "/taxes", "/vouchers"], "*"),
    ],
)
def test_one_path_is_enough_for_a_client_that_is_named_after_the_service(tmp_path, file, paths, host):
    files = {"acme-billing/main.py": server("get /api/invoices"), f"acme-shop/{file}": requests_to("input()", *paths)}
    assert f"http:{host}/invoices" in dict(calls(tmp_path, files))


@pytest.mark.parametrize(("start", "host"), [("tax_store", "acme-tax-store"), ("mail_store", "*/mail_store")])
def test_the_start_of_a_url_may_have_the_telling_words_of_a_service(tmp_path, start, host):
    files = {
        "acme-tax-store/main.py": server("get /rates"),
        "acme-fee-store/main.py": server("get /rates"),
        "acme-shop/main.py": requests_to(f"os.getenv('STORE', {start!r})", "/rates"),
    }
    assert [found for found, _ in calls(tmp_path, files)] == [f"http:{host}/rates"]


def test_a_setting_for_another_system_needs_more_than_one_word_of_a_route(tmp_path):
    files = {"billing/main.py": server("get /api/v1/users"), "shop/main.py": requests_to("os.environ['SSO']", "/users")}
    assert [found for found, _ in calls(tmp_path, files)] == ["http:${SSO}/users"]


@pytest.mark.parametrize("routes", [["/api/<version>/bays"], ["/api/v1/bays", "/api/v2/bays"]])
def test_a_base_url_may_hold_a_version_that_one_function_serves_in_several(tmp_path, routes):
    stock = server() + "".join(f"@app.get({route!r})\n" for route in routes) + "def bays(): ...\n"
    [(found, _)] = calls(tmp_path, {"stock/main.py": stock, "shop/main.py": client("get(URL + '/bays')")})
    assert re.fullmatch(r"http:stock/api/(\*|v1)/bays", found)


def test_a_page_at_the_path_of_an_unscanned_api_is_not_that_api(tmp_path):
    files = {
        "site/main.py": server("get /surveys/<id>"),
        "site/client.py": requests_to("os.environ['SURVEY_URL']", "/surveys/7", "/surveys/by-name/census"),
    }
    assert all(found.startswith("http:${SURVEY_URL}") for found, _ in calls(tmp_path, files))


def test_a_call_and_a_route_do_not_fill_each_other_s_holes_with_words(tmp_path):
    files = {
        "billing/main.py": server("get /orders/<id>/lines"),
        "shop/main.py": client("get(f'{URL}/orders/open/{host}')"),
    }
    assert [found for found, _ in calls(tmp_path, files)] == ["http:${API_URL}/orders/open/*"]


def test_a_resource_in_a_path_does_not_name_a_service_that_has_its_word(tmp_path):
    files = {
        "account-mailer/main.py": server("get /", "get /export"),
        "shop/main.py": requests_to("'https://pay.example.com'", "/accounts", "/accounts/export"),
    }
    assert all(found.startswith("http:pay.example.com") for found, _ in calls(tmp_path, files))


def test_a_prefix_that_also_names_another_system_does_not_name_a_service(tmp_path):
    files = {"admin/main.py": server("get /signup"), "shop/main.py": requests_to("input()", "/chat/admin/v1/signup")}
    assert [found for found, _ in calls(tmp_path, files)] == ["http:*/chat/admin/v1/signup"]


def test_a_caller_that_completes_the_path_of_an_unscanned_client_is_judged_with_that_client(tmp_path):
    files = {
        "billing/main.py": server("get /invoices/<id>", "get /payers/all", "post /payers/<id>/<kind>-code"),
        "shop/main.py": IN_HOUSE
        + """
        def payers(self):
            return self.get("/payers/all")

        def notify(self, number, action):
            return self.post(f"/payers/{number}/{action}-code")
        """,
        "shop/page.py": "from main import Invoices\ndef show(number):\n    Invoices().notify(number, 'sms')\n",
    }
    found = [metadata for name, metadata in calls(tmp_path, files) if name == "http:billing/payers/*/*-code"]
    assert sorted(re.search(r"function: ([\w.]+)", each)[1] for each in found) == ["Invoices.notify", "show"]


def test_a_path_that_the_host_s_service_lacks_is_not_linked_to_the_caller_s_own_page(tmp_path):
    files = {
        "billing/main.py": server("get /invoices/open", "get /refunds/open"),
        "shop/main.py": server("get /orders/<id>"),
        "shop/client.py": requests_to("os.environ['API_URL']", "/invoices/open", "/refunds/open", "/orders/7"),
    }
    assert "http:${API_URL}/orders/7" in dict(calls(tmp_path, files))


def test_a_call_to_this_machine_that_its_own_service_answers_too_stays_unlinked(tmp_path):
    files = {
        "intake/main.py": server("post /reports"),
        "intake/try_it.py": client("post('http://localhost:8000/reports')"),
        "archive/main.py": server("post /reports"),
    }
    [(found, metadata)] = calls(tmp_path, files)
    assert found == "http:localhost:8000/reports"
    assert "the caller's own service fits as well" in metadata
