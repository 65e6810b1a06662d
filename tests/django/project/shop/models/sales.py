from django.contrib.auth import get_user_model
from django.db import models


class ActiveBuyers(models.Manager):
    def get_queryset(self):
        return super().get_queryset().filter(buyer__is_active=True)


class Order(models.Model):
    buyer = models.ForeignKey(get_user_model(), on_delete=models.CASCADE)
    products = models.ManyToManyField("Product", through="store.Line")
    note = models.TextField(default="")

    objects = models.Manager()
    active = ActiveBuyers()

    def save(self, **options):
        self.note = self.note.strip()
        super().save(**options)


class Rush(Order):
    class Meta:
        proxy = True


class Line(models.Model):
    order = models.ForeignKey(Order, on_delete=models.CASCADE)
    product = models.ForeignKey("Product", on_delete=models.CASCADE)
    amount = models.IntegerField(default=1)
