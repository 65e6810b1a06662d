"""Which reads of a relation are certain, and which only may happen."""

import pytest

from tests.helpers import scan, write_files

MODELS = """
from django.db import models
from django.shortcuts import get_object_or_404

class Customer(models.Model): ...

class Order(models.Model):
    customer = models.ForeignKey(Customer, models.CASCADE)
    payer = models.ForeignKey(Customer, models.CASCADE, null=True, related_name="+")

def read(given: Order, buyer: Customer):
"""


@pytest.mark.parametrize(
    ("body", "certain"),
    [
        ("order = Order.objects.get(); return order.customer", [True]),
        ("order = get_object_or_404(Order, pk=1)\n    print(order.customer)\n    return order.customer", [True]),
        ("for order in Order.objects.filter(paid=True):\n        print(order.customer)", [True]),
        ("return given.customer", [False]),
        ("order = Order.objects.get(); return order.payer", [False]),
        ("order = Order.objects.get()\n    print(order)\n    return order.customer", [False]),
        ("order = Order.objects.get()\n    order.describe()\n    return order.customer", [False]),
        ("order = Order.objects.get()\n    if buyer:\n        order = given\n    return order.customer", [False]),
        ("order = buyer.order_set.first(); return order.customer", [False]),
    ],
)
def test_only_the_first_read_of_a_required_key_from_a_fresh_row_is_certain(tmp_path, body, certain):
    write_files(tmp_path, {"shop/models.py": f"{MODELS}    {body}\n"})
    reads = [row for row in scan(tmp_path, "--jobs", 1).rows if row[0] == "db:shop_customer"]
    assert ["may:" not in row[4] for row in reads] == certain
