import pytest

from tests.check.scenes import FLASK, Scene, code
from tests.helpers import dfg


def serves(*routes):
    return code(FLASK, "".join(f"@app.{route}\ndef view{at}(n=0):\n    pass\n" for at, route in enumerate(routes)))


def calls(url):
    return f"import os, requests\n\ndef fetch(n):\n    requests.get({url})\n"


ONE = 'get("/invoices/<n>")'
CALLER = calls('os.environ["SHOP_URL"] + f"/invoices/{n}"')
BREAK = ["route-removed http:shop/invoices/* api.py:3 -> web:page.py:4"]


@pytest.fixture(params=["folder", "stored", "stored without it"])
def check(request, tmp_path):
    scene = Scene(tmp_path, {"api.py": serves(ONE, 'post("/refunds")')}, web={"page.py": CALLER})
    rest = scene.system if request.param == "folder" else scene.stored()
    if request.param == "stored without it":
        dfg("scan", scene.system / "web", "-o", rest)
    return lambda *routes: scene.check({"api.py": serves(*routes)}, rest=rest)


def test_a_route_that_is_called_must_stay(check):
    for replacement in ('get("/bills/<n>")', 'post("/invoices/<n>")', 'get("/invoices/latest")'):
        assert check(replacement, 'post("/refunds")').errors == BREAK


def test_changes_that_leave_the_call_served(check):
    assert check(ONE).warnings == ["unproven http:shop/refunds api.py:6 ->"]
    assert check('post("/refunds")', 'route("/invoices/<int:n>", methods=["GET", "PUT"])').quiet


def test_a_prefix_that_turns_unknown_is_a_warning(tmp_path):
    caller = calls('f"http://shop/v1/invoices/{n}"')
    scene = Scene(tmp_path, {"api.py": serves('get("/v1/invoices/<n>")')}, web={"page.py": caller})
    assert scene.check({"api.py": serves('get(input() + "/invoices/<n>")')}).only_warns("unnamed")


@pytest.mark.parametrize(
    ("package", "application", "router", "include"),
    [
        ("flask", "Flask('a')", "Blueprint('b', 'b')", "register_blueprint"),
        ("fastapi", "FastAPI()", "APIRouter()", "include_router"),
    ],
)
def test_a_router_that_is_no_longer_included(tmp_path, package, application, router, include):
    part = f"import {package}\npart = {package}.{router}\n@part.get('/invoices')\ndef show():\n    pass\n"
    start = f"import {package}, api\napp = {package}.{application}\n"
    shop = {"api.py": part, "main.py": f"{start}app.{include}(api.part)\n"}
    scene = Scene(tmp_path, shop, web={"page.py": calls('"http://shop/invoices"')})
    assert scene.check({"main.py": start}).errors == ["route-removed http:shop/invoices main.py:2 -> web:page.py:4"]


def test_a_wider_route_takes_over(tmp_path):
    caller = calls('"http://shop/invoices/latest"')
    scene = Scene(tmp_path, {"api.py": serves(ONE, 'get("/invoices/latest")')}, web={"page.py": caller})
    stored = scene.stored()
    assert scene.check({"api.py": serves(ONE)}).quiet
    assert scene.check(rest=stored).quiet


def test_a_guessed_link_is_a_warning(tmp_path):
    scene = Scene(tmp_path, {"api.py": serves(ONE)}, web={"page.py": calls('f"http://localhost:81/invoices/{n}"')})
    assert scene.check({"api.py": None}).only_warns("route-removed")


def test_its_own_caller_may_go_with_it(tmp_path):
    scene = Scene(tmp_path, {"api.py": serves(ONE), "page.py": calls('f"http://shop/invoices/{n}"')})
    assert scene.check({"api.py": None}).only_warns("route-removed")
    assert scene.check({"page.py": None}).quiet


def test_a_stored_link_follows_the_name_given(tmp_path):
    scene = Scene(tmp_path, {"api.py": serves(ONE)}, web={"page.py": CALLER})
    verdict = scene.check({"api.py": None}, "--name", "store", rest=scene.stored())
    assert verdict.errors == ["route-removed http:store/invoices/* api.py:3 -> web:page.py:4"]


def test_a_doubt_about_several_methods_is_printed_once(tmp_path):
    scene = Scene(tmp_path, {"api.py": serves(ONE, 'route("/refunds", methods=["PUT", "PATCH"])')})
    repo = scene.system / "shop"
    (repo / "api.py").write_text(serves(ONE))
    assert dfg("check", repo, "--base", "HEAD").stdout.count("no scanned code calls it") == 1
