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
