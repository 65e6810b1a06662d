"""Each public function is run on the rows of `_populate`, and its queries are compared with the scan."""

from asgiref.sync import async_to_sync
from django import forms
from django.apps import apps
from django.contrib.auth import authenticate, get_user_model
from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.contrib.flatpages.models import FlatPage
from django.contrib.redirects.models import Redirect
from django.contrib.sessions.models import Session
from django.core.paginator import Paginator
from django.db import connection
from django.db.models import Case, Count, Exists, F, OuterRef, Prefetch, Q, Sum, When
from django.db.models.expressions import RawSQL
from django.shortcuts import get_list_or_404, get_object_or_404
from people.models import Member, Profile
from rest_framework import serializers
from rest_framework.authtoken.models import Token
from shop.models import Book, Line, Maker, Order, Product, Rush, Tag


class ProductForm(forms.ModelForm):
    class Meta:
        model = Product
        fields = ("maker", "price")


class LineSerializer(serializers.ModelSerializer):
    maker = serializers.CharField(source="product.maker.name", read_only=True)

    class Meta:
        model = Line
        fields = ("order", "product", "maker")


def _populate():
    member = Member.objects.create_user("ann")
    Profile.objects.create(member=member)
    book = Book.objects.create(maker=Maker.objects.create(name="acme"))
    book.tags.create(name="new")
    book.comments.create()
    ContentType.objects.get_for_model(Product)  # cached from here on
    Order.objects.create(buyer=member).products.add(book)


def table_names():
    return [Profile.objects.count(), Maker.objects.exists(), Rush.objects.first(), Book.objects.last()]


def models_by_label():
    return apps.get_model("store", "tag").objects.get(), apps.get_model("store.Line").objects.get()


def contrib_models():
    list(Permission.objects.filter(content_type__app_label="x", group__name="y"))
    list(FlatPage.objects.filter(sites__domain="x"))
    return Session.objects.count(), Redirect.objects.count(), Token.objects.count()


def swapped_user():
    user = get_user_model().objects.get()
    user.groups.add(Group.objects.create(name="staff"))
    return list(user.user_permissions.values("id").order_by()), list(user.friends.all())


def signing_in():
    authenticate(username="nobody", password="")


def key_lookups_join_nothing():
    return list(Line.objects.filter(order=1, order__id=1, order__pk__in=[1], product__isnull=False, product_id=1))


def lookups_stop_at_the_last_key():
    return list(Line.objects.filter(order__buyer=1, product__tags=1))


def lookups_on_columns():
    return list(Line.objects.exclude(order__buyer__profile__motto="x").order_by("-product__maker__name"))


def reverse_lookups():
    return list(Maker.objects.filter(good__line__amount=1)), list(Tag.objects.filter(maker_items=1))


def inherited_columns():
    return list(Product.objects.filter(book__pages=1, comments__text=""))


def expressions():
    either = Q(buyer__email="x") | ~Q(note=F("line__amount"))
    return list(Order.objects.filter(either).annotate(tagged=Count("products__tags")))


def conditional_aggregate():
    return Maker.objects.aggregate(n=Sum(Case(When(tags__name="x", then="good__price"), default=0)))


def subqueries():
    lines = Line.objects.filter(order=OuterRef("pk"))
    return list(Order.objects.filter(Exists(lines), buyer__in=Profile.objects.values("member")))


def values_across_relations():
    return list(Line.objects.values_list("order__note", "product"))


def eager_loading():
    return [line.order.buyer for line in Line.objects.select_related("order__buyer")]


def every_required_key():
    return list(Line.objects.select_related())


def prefetching():
    goods = Prefetch("goods", Product.objects.filter(line__amount=1))
    return list(Maker.objects.prefetch_related(goods, "goods__tags"))


def lazy_loading():
    return Line.objects.get().order.buyer.profile


def custom_managers():
    return list(Product.objects.by("acme")), Order.active.count()


def shortcuts():
    return get_object_or_404(Order, buyer__username="ann"), get_list_or_404(Tag.objects.all())


def paging():
    return list(Paginator(Tag.objects.order_by("id"), 5).page(1))


def bulk_writes_read_nothing():
    cheap = Product.objects.filter(price=0)
    cheap.update(price=1)
    Tag.objects.bulk_create([Tag(name="old")])
    Line.objects.filter(amount=0).delete()


def bulk_update_through_a_join():
    lines = list(Line.objects.all())
    Line.objects.bulk_update(lines, ["amount"])
    Line.objects.filter(order__note="").update(amount=2)


def fetching_or_creating():
    Tag.objects.get_or_create(name="other")
    Maker.objects.update_or_create(name="acme", defaults={"name": "apex"})


def saving_inherited_rows():
    Book(pages=1).save()


def parent_link_loads_nothing():
    return Book.objects.get().product_ptr


def saving_through_an_override():
    order = Order.objects.get()
    order.save()
    order.refresh_from_db()


def related_managers():
    maker = Maker.objects.get()
    maker.goods.clear()
    maker.tags.set([1])
    Product.objects.get().similar.clear()


def link_table_as_a_model():
    return Product.tags.through.objects.filter(tag__name="new").count()


def explicit_link_model():
    Order.objects.get().products.clear()


def generic_relation():
    Product.objects.get().comments.create()


def deleting_cascades():
    Order.objects.get().delete()


def deleting_sets_null():
    Maker.objects.get().delete()


def raw_sql():
    list(Tag.objects.raw('SELECT id FROM "makers"'))
    list(Profile.objects.annotate(n=RawSQL('SELECT count(*) FROM "store_line"', [])))
    with connection.cursor() as cursor:
        cursor.execute('DELETE FROM "lookalikes"')


def model_form():
    form = ProductForm({"maker": 1, "price": 2})
    if form.is_valid():
        form.save()


def serializer():
    line = LineSerializer(data={"order": 1, "product": 1})
    line.is_valid()
    line.save()
    return line.data


@async_to_sync
async def asynchronously():
    tag = await Tag.objects.aget()
    await tag.asave()
    await Line.objects.aupdate(amount=3)
    return [maker async for maker in Maker.objects.all()]
