"""Trace, scan and diff: only the lines marked `# dead:` are dead, however far a flow runs from its edge."""

import sys

import pytest

from tests.trace.tracing import commented, trace, verdicts


def judge(folder, files, *command):
    result, _ = trace(folder, files, *command, options=["--complete"])
    assert result.exit_code == 0, result.stderr
    found = verdicts(folder)
    assert found["dead"] == commented(folder, "dead")
    assert found["confirmed"] >= commented(folder, "confirmed")
    return found


def test_wrappers_and_calls_of_several_lines(tmp_path):
    files = {
        "db.py": """
            import functools, sqlite3

            connection = sqlite3.connect(":memory:")
            connection.executescript("CREATE TABLE orders (name); CREATE TABLE users (name)")

            def retrying(function):
                @functools.wraps(function)
                def attempt(*args):
                    return function(*args)
                return attempt

            @retrying
            def select(table):
                return connection.execute(f"SELECT * FROM {table}")
        """,
        "main.py": """
            import sys, urllib.request, db

            def orders():
                return db.select("orders")  # confirmed: SELECT db:orders

            def main():
                orders()
                if sys.argv[1:]:
                    db.select("orders")  # dead: SELECT db:orders
                    db.connection.execute("DELETE FROM users")  # dead: DELETE db:users
                    urllib.request.urlopen("http://localhost/unseen")
                return (
                    db.connection
                    .cursor()
                    .execute(
                        "SELECT * FROM users"
                    )
                )

            main()
        """,
    }
    found = judge(tmp_path, files)
    assert (len(found["confirmed"]), len(found["no-evidence"]), found["undocumented"]) == (2, 1, set())


def test_a_miss_of_the_scanner_does_not_confirm_a_neighbour(tmp_path):
    program = """
        import sqlite3

        db = sqlite3.connect(":memory:")
        db.execute("CREATE TABLE orders (name)")

        def old():
            db.execute("SELECT * FROM orders")  # dead: SELECT db:orders

        def hidden():
            eval("db.execute")("SELECT * FROM orders"[::-1][::-1].swapcase().swapcase())

        hidden()
    """
    assert judge(tmp_path, {"main.py": program})["undocumented"] == {"main.py:10 SELECT db:orders"}


def test_lines_that_moved_after_the_trace(tmp_path):
    program = """
        import sqlite3

        db = sqlite3.connect(":memory:")
        db.execute("CREATE TABLE orders (name)")

        def old():
            db.execute("SELECT * FROM orders")

        def new():
            db.execute("SELECT * FROM orders")

        new()
    """
    trace(tmp_path, {"main.py": program})
    main = tmp_path / "shop/main.py"
    main.write_text("\n" * 3 + main.read_text())
    found = verdicts(tmp_path)
    assert (found["dead"], found["confirmed"]) == ({"main.py:10 SELECT db:orders"}, {"main.py:13 SELECT db:orders"})


def test_a_signature_that_another_function_sends(tmp_path):
    program = """
        from celery import Celery, chain

        app = Celery(broker="memory://")

        def steps():
            first = app.signature("billing.charge")  # confirmed: SEND task:billing.charge
            return chain(first)

        def old():
            app.send_task("billing.charge")  # dead: SEND task:billing.charge

        steps().delay()
    """
    assert not judge(tmp_path, {"main.py": program})["undocumented"]


def test_a_call_handed_straight_to_a_thread_is_not_dead(tmp_path):
    program = """
        import sqlite3, threading

        db = sqlite3.connect(":memory:", check_same_thread=False)
        db.executescript("CREATE TABLE orders (name); DELETE FROM orders")
        threading.Thread(target=db.execute, args=["SELECT * FROM orders"]).start()
    """
    assert judge(tmp_path, {"main.py": program})["undocumented"] == {"SELECT db:orders"}


MODELS = """
    from sqlalchemy import select
    from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

    class Base(DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = mapped_column(primary_key=True)
        status: Mapped[str] = mapped_column(default="new")

    class Ban(Base):
        __tablename__ = "bans"
        id: Mapped[int] = mapped_column(primary_key=True)

    def banned():
        return select(Ban.id)  # confirmed: SELECT db:bans

    def allowed():
        return select(Order).where(Order.id.not_in(banned()))  # confirmed: SELECT db:orders

    def everything():
        return select(Order)  # dead: SELECT db:orders

    def place(session):
        session.add(Order())  # confirmed: INSERT db:orders

    def pay(order: Order):
        order.status = "paid"  # confirmed: UPDATE db:orders

    def cancel(order: Order):
        order.status = "cancelled"  # dead: UPDATE db:orders
"""
SYNC = """
    from sqlalchemy import create_engine
    from sqlalchemy.orm import Session
    import models

    engine = create_engine("sqlite://")
    models.Base.metadata.create_all(engine)
    with Session(engine) as session:
        models.place(session)
        models.pay(session.scalars(models.allowed()).one())
        session.commit()
"""
ASYNC = """
    import asyncio
    from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
    import models

    async def main():
        engine = create_async_engine("sqlite+aiosqlite://")
        async with engine.begin() as connection:
            await connection.run_sync(models.Base.metadata.create_all)
        async with AsyncSession(engine) as session, session.begin():
            models.place(session)
            models.pay(await session.scalar(models.allowed()))
        await engine.dispose()

    asyncio.run(main())
"""


@pytest.mark.parametrize("main", [SYNC, ASYNC], ids=["sync", "async"])
def test_sqlalchemy_builds_in_one_place_and_runs_in_another(tmp_path, main):
    assert not judge(tmp_path, {"models.py": MODELS, "main.py": main})["undocumented"]


def test_django_views_templates_and_tests(tmp_path):
    files = {
        "manage.py": """
            import os
            from django.core.management import execute_from_command_line

            os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
            execute_from_command_line()
        """,
        "settings.py": """
            SECRET_KEY = "none"
            ROOT_URLCONF = "store.urls"
            INSTALLED_APPS = ["store", "django.contrib.sessions"]
            MIDDLEWARE = ["django.contrib.sessions.middleware.SessionMiddleware"]
            DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}
            TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
        """,
        "store/__init__.py": "",
        "store/templates/list.html": "{% for each in object_list %}{{ each.pk }}{% endfor %}",
        "store/models.py": """
            from django.db import models

            class Order(models.Model):
                paid = models.BooleanField(default=False)

            class Ban(models.Model):
                pass

            class Product(models.Model):
                pass

            def banned():
                return Ban.objects.values("id")  # confirmed: SELECT db:store_ban

            def paid():
                return Order.objects.filter(paid=True)  # confirmed: SELECT db:store_order

            def unpaid():
                return Order.objects.filter(paid=False)  # dead: SELECT db:store_order

            def products():
                return Product.objects.count()  # dead: SELECT db:store_product
        """,
        "store/urls.py": """
            from django.template.response import TemplateResponse
            from django.urls import path
            from django.views.generic import ListView
            from store import models

            class Products(ListView):
                model = models.Product
                template_name = "list.html"

            def orders(request):
                request.session["seen"] = True
                allowed = models.Order.objects.exclude(id__in=models.banned())  # confirmed: SELECT db:store_order
                return TemplateResponse(request, "list.html", {"object_list": allowed})

            urlpatterns = [path("products", Products.as_view()), path("orders", orders)]
        """,
        "store/tests.py": """
            from django.test import TestCase
            from store import models

            class Pages(TestCase):
                def test_pages(self):
                    models.Order.objects.create()
                    models.unpaid()
                    self.assertEqual(list(models.paid()), [])
                    self.assertContains(self.client.get("/orders"), "1")
                    self.client.get("/products")
        """,
    }
    found = judge(tmp_path, files, sys.executable, "manage.py", "test")
    assert found["undocumented"] == {"SELECT db:django_session", "INSERT db:django_session"}
    assert any(row.startswith("store/urls.py") and row.endswith("store_product") for row in found["confirmed"])


def test_a_test_run_only_confirms(tmp_path):
    files = {
        "dao.py": """
            import sqlite3

            db = sqlite3.connect(":memory:")
            db.executescript("CREATE TABLE orders (name); CREATE TABLE users (name)")

            def orders():
                db.execute("SELECT * FROM orders")

            def untested():
                db.execute("SELECT * FROM users")
        """,
        "test_dao.py": """
            import unittest, dao

            class Dao(unittest.TestCase):
                def test_orders(self):
                    dao.orders()
        """,
    }
    trace(tmp_path, files, sys.executable, "-m", "unittest")
    found = verdicts(tmp_path)
    assert not found["dead"]
    assert "dao.py:7 SELECT db:orders" in found["confirmed"]


def test_a_driver_that_is_not_watched(tmp_path):
    files = {
        "main.py": """
            import sqlite3

            db = sqlite3.connect(":memory:")
            db.executescript("CREATE TABLE orders (name); SELECT * FROM orders")

            def old():
                db.execute("SELECT * FROM users")  # dead: SELECT db:users
        """,
        "warehouse.py": """
            import duckdb

            def totals():
                duckdb.connect().execute("SELECT * FROM totals")
        """,
    }
    assert judge(tmp_path, files)["no-evidence"] == {"warehouse.py:4 SELECT db:totals"}
