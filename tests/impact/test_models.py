"""What only seems to break or to keep a Django model."""

import pytest

MODELS = """
    from django.db import models
    class Visit(models.Model):
        day = models.DateField()
    class Order(models.Model):
        day = models.DateField()
    """
APP = {"requirements.txt": "django", "shop/__init__.py": "", "shop/models.py": MODELS}


def uses_helper(model):
    return f"from shop import helpers, models\ndef run():\n    return helpers.latest(models.{model}.objects.all())"


def test_a_helper_keeps_a_table_only_for_callers_that_hand_it_over(system):
    helper = 'def latest(rows):\n    return list(rows.order_by("-day"))'
    system.add(
        "a", APP | {"shop/helpers.py": helper, "visits.py": uses_helper("Visit"), "rest.py": uses_helper("Order")}
    )
    assert system.report("a:visits.py").names("removable") == {"db:shop_visit"}
    (system.root / "a/more.py").write_text(uses_helper("Visit"))
    assert system.report("a:visits.py").names("removable") == set()


def test_a_helper_that_names_the_table_itself_keeps_it(system):
    helper = "from shop.models import Visit\ndef latest(rows):\n    return list(rows), Visit.objects.count()"
    system.add(
        "a", APP | {"shop/helpers.py": helper, "visits.py": uses_helper("Visit"), "rest.py": uses_helper("Order")}
    )
    assert "db:shop_visit" in system.report("a:visits.py").names("still_used")


def test_an_applied_migration_does_not_use_the_class(system):
    migration = """
        from django.db import migrations
        def fill(apps, editor):
            apps.get_model("shop", "Visit").objects.create()
        class Migration(migrations.Migration):
            operations = [migrations.CreateModel("Visit", []), migrations.RunPython(fill)]
        """
    system.add("a", APP | {"shop/migrations/__init__.py": "", "shop/migrations/0001_initial.py": migration})
    assert system.report("a:shop/models.py::Visit")["verdict"] == "safe"


@pytest.mark.parametrize(
    "admin",
    [
        "@admin.register(Visit)\nclass VisitAdmin(admin.ModelAdmin):\n    def size(self, row): pass",
        "class VisitAdmin(admin.ModelAdmin): pass\nadmin.site.register(Visit, VisitAdmin)",
        "admin.site.register(Visit)",
    ],
)
def test_a_models_admin_goes_with_it(system, admin):
    start = "from django.contrib import admin\nfrom shop.models import Order, Visit\nadmin.site.register(Order)\n"
    system.add("a", APP | {"shop/admin.py": start + admin})
    report = system.report("a:shop/models.py::Visit")
    assert (report["verdict"], report.names("removable")) == ("safe", {"db:shop_visit"})
    assert report["removable_code"][0]["imported_at"] == ["a:shop/admin.py:3"]


SUBCLASSES = {
    "desk/__init__.py": "",
    "desk/models.py": """
        from django.db import models
        class Fine(models.Model): pass
        class Loan(models.Model): pass
        def loans(): return list(Loan.objects.all())
    """,
    "desk/base.py": """
        from django.views import View
        class Listing(View):
            def get(self, request): return list(self.model.objects.all())
            def post(self, request): return self.model.objects.create()
    """,
    **{
        f"desk/{model.lower()}s.py": f"""
            from desk.base import Listing
            from desk.models import {model}
            class {model}s(Listing):
                model = {model}
                def put(self, request): return self.get(request)
        """
        for model in ("Fine", "Loan")
    },
}


@pytest.mark.parametrize(("target", "part"), [("library:desk/fines.py", "removable"), ("db:desk_fine", "breaks")])
def test_a_base_class_does_not_join_the_tables_of_its_subclasses(system, target, part):
    system.add("library", SUBCLASSES)
    report = system.report(target)
    listed = {each: report.names(each) for each in ("breaks", "removable", "unproven", "still_used")}
    assert {each: names for each, names in listed.items() if names} == {part: {"db:desk_fine"}}


REVIEWS = {
    "desk/__init__.py": "",
    "desk/models.py": "from django.db import models\nclass Book(models.Model): pass",
    "reviews/__init__.py": "",
    "reviews/models.py": """
        from django.db import models
        class Review(models.Model):
            book = models.ForeignKey("desk.Book", on_delete=models.CASCADE, related_name="reviews")
    """,
    "reviews/templates/reviews/list.html": "",
    "reviews/templatetags/stars.py": "def stars(): pass",
}


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        ({"desk/views.py": "from .models import Book\ndef a(): Book.objects.get().reviews.count()"}, "breaks"),
        ({"desk/views.py": "from .models import Book\ndef a(): Book.objects.get().delete()"}, "safe"),
        ({"desk/templates/book.html": "{% load static stars %}"}, "breaks"),
        ({"desk/templates/book.html": "{% include 'reviews/list.html' %}"}, "breaks"),
        ({"desk/templates/book.html": "{% include 'reviews/list.html' %}", "templates/reviews/list.html": ""}, "safe"),
    ],
)
def test_uses_of_an_application_that_do_not_import_it(system, files, verdict):
    system.add("library", REVIEWS | files)
    report = system.report("library:reviews")
    assert report["verdict"] == verdict
    assert verdict == "breaks" or "db:reviews_review" in report.names("removable")


def test_an_action_goes_with_its_admin(system):
    admin = """
        from django.contrib import admin
        from .models import Book
        @admin.action(description="Forget")
        def forget(page, request, queryset): queryset.delete()
        @admin.register(Book)
        class Books(admin.ModelAdmin):
            actions = [forget]
    """
    system.add("library", {"desk/__init__.py": "", "desk/models.py": REVIEWS["desk/models.py"], "desk/admin.py": admin})
    assert system.report("library:desk/models.py").names("removable") == {"db:desk_book"}


def test_a_model_takes_its_sqladmin_view_along(system):
    model = "from sqlalchemy.orm import DeclarativeBase\nclass Base(DeclarativeBase): pass\n"
    model += "class Fine(Base): __tablename__ = 'fines'"
    view = "from sqladmin import ModelView\nfrom models import Fine\nclass Fines(ModelView, model=Fine): pass"
    system.add("library", {"models.py": model, "admin.py": view})
    report = system.report("library:models.py::Fine")
    assert (report["verdict"], report.names("removable")) == ("safe", {"db:fines"})
