"""Code that is used by its name in a string must not go with a removed feature."""

import json

import pytest

from tests.helpers import dfg, write_files


def impact(folder, files, removed):
    result = dfg("impact", write_files(folder / "app", files), "--remove", f"app:{removed}", "--format", "json")
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    "call",
    [
        "globals()['job_sweep']()",
        "globals()[f'job_{name}']()",
        "globals().get('job_' + name)()",
        "getattr(sys.modules[__name__], 'job_sweep')()",
        "vars(sys.modules[__name__])[f'job_{name}']()",
        "eval(f'job_{name}()')",
        "exec(f'job_{name}()')",
    ],
)
def test_a_function_that_is_looked_up_stays(tmp_path, call):
    jobs = f"import sys\ndef job_sweep(): pass\ndef count(): pass\ndef main(name):\n    {call}\nmain(input())\n"
    files = {"jobs.py": jobs, "old.py": "import jobs\ndef nightly():\n    jobs.job_sweep()\n    jobs.count()\n"}
    assert [each["name"] for each in impact(tmp_path, files, "old.py")["removable_code"]] == ["count"]


REVIEWS = {
    "requirements.txt": "",
    "reviews/__init__.py": "",
    "reviews/views.py": "def index(request): pass\nclass StarViewSet:\n    def list(self, request): pass\n",
    "reviews/urls.py": """
        from django.urls import path
        from django.views.generic import TemplateView
        from rest_framework.routers import SimpleRouter
        from . import views
        app_name = "reviews"
        router = SimpleRouter()
        router.register("stars", views.StarViewSet, basename="star")
        urlpatterns = [path("", views.index, name="index"), path("help", TemplateView.as_view(), name="help")]
        """,
    "store/__init__.py": "",
    "store/urls.py": """
        from django.urls import path
        app_name = "store"
        def front(request): pass
        urlpatterns = [path("front", front, name="index")]
        """,
}


@pytest.mark.parametrize(
    ("path", "text", "breaks"),
    [
        ("store/views.py", "def home(): return reverse('reviews:index')", True),
        ("store/views.py", "def home(): return redirect('reviews:help')", True),
        ("store/views.py", "def home(): return reverse('star-list')", True),
        ("store/views.py", "AFTER_LOGIN = 'reviews:index'", True),
        ("store/templates/home.html", "<a href=\"{% url 'reviews:index' %}\">", True),
        ("store/views.py", "def home(): return reverse('store:index')", False),
        ("store/views.py", "TITLE = 'index'", False),
    ],
)
def test_a_removed_route_breaks_the_uses_of_its_name(tmp_path, path, text, breaks):
    broken = impact(tmp_path, REVIEWS | {path: text}, "reviews")["broken_code"]
    assert [each["place"] for each in broken] == ([f"app:{path}:1"] if breaks else [])


def test_a_flask_endpoint_has_the_name_that_its_route_gives(tmp_path):
    files = {
        "pages.py": "import flask\napp = flask.Flask('x')\n@app.route('/a', endpoint='about')\ndef show(): pass\n",
        "home.py": "import flask\ndef home():\n    return flask.url_for('about')\n",
    }
    assert [each["place"] for each in impact(tmp_path, files, "pages.py")["broken_code"]] == ["app:home.py:3"]
