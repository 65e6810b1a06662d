from django.conf import settings
from django.db import models


class StarsField(models.PositiveSmallIntegerField):
    pass


class Dated(models.Model):
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField(null=True)

    class Meta:
        abstract = True


class Signed(Dated):
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.DO_NOTHING, db_column="written_by", related_name="+")

    class Meta:
        abstract = True


class Branch(models.Model):
    code = models.CharField(max_length=8, primary_key=True, db_column="branch_code")
    photo = models.FileField()


class Outlet(Branch):
    branch = models.OneToOneField(Branch, models.CASCADE, parent_link=True)


class Review(Signed):
    rating = StarsField(db_column="Stars")
    branch = models.ForeignKey(Branch, models.CASCADE)
    expires = None

    class Meta:
        order_with_respect_to = "branch"
