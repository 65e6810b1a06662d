from django.contrib.contenttypes.fields import GenericForeignKey, GenericRelation
from django.contrib.contenttypes.models import ContentType
from django.db import models


class Tag(models.Model):
    name = models.TextField(unique=True)


class Tagged(models.Model):
    tags = models.ManyToManyField(Tag, related_name="%(class)s_items")

    class Meta:
        abstract = True


class Comment(models.Model):
    content_type = models.ForeignKey(ContentType, models.CASCADE)
    object_id = models.IntegerField()
    subject = GenericForeignKey()
    text = models.TextField(default="")


class Maker(Tagged):
    name = models.TextField(default="")

    class Meta(Tagged.Meta):
        db_table = '"makers"'


class ProductQuerySet(models.QuerySet):
    def by(self, name):
        return self.filter(maker__name=name)


class Product(Tagged):
    maker = models.ForeignKey(Maker, models.SET_NULL, null=True, related_name="goods", related_query_name="good")
    price = models.IntegerField(default=0)
    comments = GenericRelation(Comment)
    similar = models.ManyToManyField("self", db_table="lookalikes")

    objects = ProductQuerySet.as_manager()


class Book(Product):
    pages = models.IntegerField(default=0)
