"""Columns that code uses through an ORM. A comment on a line lists the flows of columns that the line must have."""

import re
from textwrap import dedent

from tests.columns.helpers import described, scanned

DJANGO_MODELS = """
    from django.db import models

    class Hall(models.Model):
        name = models.TextField()
        city = models.TextField(db_column="town")

        class Meta:
            db_table = "halls"

    class Seat(models.Model):
        hall = models.ForeignKey(Hall, models.CASCADE, related_name="seats")
        code = models.TextField()
        price = models.IntegerField()
        state = models.TextField(choices=[])

        class Meta:
            db_table = "seats"
"""


def check(folder, files):
    """Compares the flows with the comments, such as `# read seats#code, write seats#price`, and returns the scan."""
    files = {path: dedent(text).lstrip("\n") for path, text in files.items()}
    expected = {
        (path, number, flow)
        for path, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        for flow in re.findall(r"(?:read|write) \w+#[\w?]+", line)
    }
    scan = scanned(folder, files)
    named = [flow for flow in scan.columns if not flow.details.all_columns and not flow.details.migration]
    assert {(flow.path, flow.line, described(flow)) for flow in named} == expected
    return scan


def unnamed(scan):
    return {described(flow) for flow in scan.columns if flow.details.all_columns}


def test_django_queries_and_instances(tmp_path):
    views = """
        from django.db.models import F, Q, Sum
        from django.shortcuts import get_object_or_404
        from shop.models import Hall, Seat

        def cheap(request, order, changes):
            wanted = Q(code__startswith="A")  # read seats#code
            seats = (
                Seat.objects.filter(wanted)
                .exclude(hall__city="Leeds")  # read seats#hall_id, read halls#town
                .annotate(total=Sum("price"))  # read seats#price
                .order_by("total", "-state")  # read seats#state
            )
            seats.order_by(order)  # read seats#?
            seats.update(**changes)  # write seats#?
            Hall.objects.filter(seats__pk=1).values("name")  # read seats#hall_id, read seats#id, read halls#name
            Seat.objects.update(price=F("price") + 1)  # read seats#price, write seats#price
            Hall.objects.get_or_create(
                name="Great",  # read halls#name, write halls#name
                defaults={"city": "York"},  # write halls#town
            )

        def sell(request):
            seat = get_object_or_404(Seat, code="A1")  # read seats#code
            seat.price += 1  # read seats#price, write seats#price
            seat.save(update_fields=["state"])  # write seats#state
            label(seat)
            getattr(seat, request.GET["field"])  # read seats#?
            return Seat(
                hall=seat.hall,  # read seats#hall_id, write seats#hall_id
                code=seat.get_state_display(),  # read seats#state, write seats#code
            )

        def label(thing):
            return thing.code  # read seats#code
    """
    check(tmp_path, {"shop/models.py": DJANGO_MODELS, "shop/views.py": views})


def test_names_that_reach_a_row_through_other_code(tmp_path):
    code = """
        from operator import attrgetter
        from django.forms import modelform_factory
        from django.template.loader import render_to_string
        from rest_framework import serializers
        from shop.models import Seat

        def find(limit, **where):
            return Seat.objects.filter(**where)  # read seats#?

        def find_one(**where):
            return find(1, **where)

        def text(name, **context):
            return body(name, context)

        def body(name: str, context: dict[str, object]):
            return render_to_string(name, context)

        class Brief(serializers.Serializer):
            price = serializers.IntegerField()  # read seats#price

        def work():
            seats = list(find(limit=5, code="A"))  # read seats#code
            find_one(price__gt=1)  # read seats#price
            seats.sort(key=lambda seat: seat.state)  # read seats#state
            max(seats, key=attrgetter("price"))  # read seats#price
            "{0.code}".format(seats[0])  # read seats#code
            modelform_factory(Seat, fields=["state"])  # read seats#state
            text("seat.txt", seat=seats[0])
            return Brief(seats[0]).data
    """
    page = "{{ seat.code }} read seats#code"
    check(tmp_path, {"shop/models.py": DJANGO_MODELS, "shop/work.py": code, "templates/seat.txt": page})


def test_django_declarations(tmp_path):
    models = """
        from django.db import models

        class Base(models.Model):
            made = models.DateField()

            class Meta:
                abstract = True

            def age(self):
                return self.made  # read tickets#made

        class Ticket(Base):
            code = models.TextField()
            name = models.TextField()

            class Meta:
                db_table = "tickets"
                ordering = ["-made"]  # read tickets#made
                constraints = [models.UniqueConstraint(fields=["code"], name="name")]  # read tickets#code
    """
    pages = """
        from django import forms
        from django.contrib import admin
        from rest_framework import serializers
        from shop.models import Hall, Seat

        SHOWN = ["price"]  # read seats#price

        @admin.register(Seat)
        class SeatAdmin(admin.ModelAdmin):
            list_display = SHOWN + ["shout"]
            search_fields = ["^hall__name"]  # read seats#hall_id, read halls#name
            fieldsets = [("price", {"fields": ["state"]})]  # read seats#state, write seats#state

            def get_readonly_fields(self, request, obj=None):
                return ["code"] if obj else []  # read seats#code

            def shout(self, obj):
                return obj.code  # read seats#code

        class HallForm(forms.ModelForm):
            class Meta:
                model = Hall
                exclude = ["id", "name"]

        class SeatSerializer(serializers.ModelSerializer):
            code = serializers.SerializerMethodField()
            cost = serializers.IntegerField(source="price", read_only=True)  # read seats#price

            class Meta:
                model = Seat
                fields = [
                    "code",
                    "cost",
                    "state",  # read seats#state, write seats#state
                ]
    """
    scan = check(tmp_path, {"shop/models.py": DJANGO_MODELS, "shop/admin.py": pages, "desk/models.py": models})
    assert unnamed(scan) == {"read halls#town", "write halls#town"}


def test_a_template_has_its_own_flows_and_the_routes_of_its_view(tmp_path):
    views = """
        from django.shortcuts import render
        from django.urls import path
        from shop.models import Hall

        def plan(request):
            return render(request, "plan.html", {"hall": Hall.objects.first(), "stats": {"price": 1}})

        urlpatterns = [path("plan", plan)]
    """
    page = """
        {{ hall.name }} {{ stats.price }} read halls#name
        {% for seat in hall.seats.all %} read seats#hall_id
        {% include "seat.html" with it=seat.price %}{% endfor %} read seats#price, read seats#hall_id
    """
    files = {"shop/urls.py": views, "templates/plan.html": page, "templates/seat.html": ""}
    scan = check(tmp_path, {"shop/models.py": DJANGO_MODELS, **files})
    flow = next(each for each in scan.columns if each.resource == "db:halls#name")
    assert [(each.path, each.line) for each in flow.details.via] == [("shop/urls.py", 6)]
    assert [each.url_path for each in flow.details.entries] == ["/plan"]


def test_what_is_left_behind_after_a_field_goes(tmp_path):
    models = """
        from django.db import models

        class Seat(models.Model):
            class Meta:
                db_table = "seats"

            @property
            def price(self):
                return 1

        def show():
            seat = Seat.objects.filter(hall=1).annotate(rank=1).order_by("rank").first()  # read seats#hall_id
            return seat.price, seat.rank, seat.other, seat.code  # read seats#code
    """
    drop = "CREATE TABLE seats (id int, hall_id int, code text, price int, rank int);" + "".join(
        f"ALTER TABLE seats DROP COLUMN {name};" for name in ("hall_id", "code", "price", "rank")
    )
    check(tmp_path, {"shop/models.py": models, "migrations/001.sql": drop})


def test_sqlalchemy(tmp_path):
    app = """
        import sqlalchemy as sa
        from flask import render_template
        from marshmallow_sqlalchemy import SQLAlchemySchema, auto_field, field_for
        from pydantic import BaseModel
        from sqlalchemy.orm import DeclarativeBase, Session, aliased, relationship

        class Base(DeclarativeBase):
            pass

        class Hall(Base):
            __tablename__ = "halls"
            id = sa.Column(sa.Integer, primary_key=True)
            name = sa.Column("title", sa.Text)

        class Seat(Base):
            __tablename__ = "seats"
            __table_args__ = (sa.Index("price", "code"),)  # read seats#code
            id = sa.Column(sa.Integer, primary_key=True)
            code = sa.Column(sa.Text)
            price = sa.Column(sa.Integer)
            hall_id = sa.Column(sa.ForeignKey("halls.id"))
            hall = relationship(Hall)

        logs = sa.Table("logs", Base.metadata, sa.Column("line", sa.Text), sa.Column("level", sa.Text))

        class SeatSchema(SQLAlchemySchema):
            class Meta:
                model = Seat

            code = auto_field(dump_only=True)  # read seats#code
            cost = field_for(Seat, "price")  # read seats#price

        class SeatOut(BaseModel):
            code: str

        def work(session: Session):
            seat = session.query(Seat).filter_by(code="A").one()  # read seats#code
            session.query(Seat).join(Hall).filter_by(name="x")  # read halls#title
            session.query(Seat).filter(sa.text("price > :code"))  # read seats#price
            session.query(Seat).update({Seat.price: 1, "code": "B"})  # write seats#price, write seats#code
            change = sa.update(Hall).where(aliased(Hall).id == 1)  # read halls#id
            session.execute(change.values(name="x"))  # write halls#title
            session.execute(sa.insert(Seat), [{"price": 2}])  # write seats#price
            title = seat.hall.name  # read seats#hall_id, read halls#title
            session.execute(logs.insert().values(line=title))  # write logs#line
            session.execute(sa.select(logs.c.level))  # read logs#level
            session.execute(sa.select(logs.c["line"]))  # read logs#line
            session.add(Hall(name="x"))  # write halls#title
            SeatOut.model_validate(seat)  # read seats#code
            return render_template("seat.html", seat=seat)
    """
    check(tmp_path, {"app.py": app, "templates/seat.html": "{{ seat.price }} read seats#price"})


def test_models_that_are_needed_while_their_package_is_being_imported(tmp_path):
    package = """
        from flask_sqlalchemy import SQLAlchemy
        from shop.models import Seat

        FIRST = Seat
        db = SQLAlchemy()
    """
    models = """
        from shop import db

        class Aisle(db.Model):
            id = db.Column(db.Integer, primary_key=True)

        class Seat(db.Model):
            code = db.Column(db.Text)

            def label(self):
                return self.code  # read seat#code
    """
    check(tmp_path, {"shop/__init__.py": package, "shop/models.py": models})


def test_columns_that_an_unscanned_package_declares(tmp_path):
    app = """
        import vault
        from sqlalchemy.orm import declarative_base

        class Seat(declarative_base()):
            __tablename__ = "seats"
            code = vault.Column(vault.Text)
            state = vault.Column("new_state")
            hall = vault.relationship("Hall")

            def show(self):
                return self.code, self.state, self.hall  # read seats#code, read seats#new_state
    """
    schema = "CREATE TABLE seats (code text, state text, new_state text, hall text);"
    check(tmp_path, {"app.py": app, "migrations/001.sql": schema})


def test_peewee(tmp_path):
    app = """
        import peewee

        class Seat(peewee.Model):
            code = peewee.TextField(column_name="label")
            price = peewee.IntegerField()

        def work():
            seat = Seat.select().where(Seat.code == "A").get()  # read seat#label
            Seat.update(price=1).execute()  # write seat#price
            Seat.update({Seat.code: "B"}).execute()  # write seat#label
            Seat.insert_many([{"price": 1}]).execute()  # write seat#price
            Seat.create(code=seat.price)  # write seat#label, read seat#price
            Seat.get(code="A")  # read seat#label
            seat.save(only=[Seat.price])  # write seat#price
    """
    check(tmp_path, {"app.py": app})


def test_tortoise(tmp_path):
    app = """
        from tortoise import Model, fields
        from tortoise.expressions import F, Q

        class Seat(Model):
            code = fields.TextField(source_field="label")
            price = fields.IntField()

        async def work():
            seat = await Seat.filter(Q(code="A")).order_by("-price").first()  # read seat#label, read seat#price
            await Seat.all().update(code=F("price"))  # write seat#label, read seat#price
            await Seat.create(price=seat.code)  # write seat#price, read seat#label
            seat.update_from_dict({"code": "B"})  # write seat#label
            await seat.save(update_fields=["price"])  # write seat#price
    """
    check(tmp_path, {"app.py": app})
