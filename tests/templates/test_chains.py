import pytest

from analyzer import limits
from analyzer.templates import Templates


def templates(files, syntax):
    held = {f"shop/templates/{name}": text.encode() for name, text in files.items()}
    return Templates(list(held), held.get, syntax)


def longest(files, syntax):
    """The chains of `page.html` that no other chain continues."""
    found = {".".join([each.variable, *each.steps]) for each in templates(files, syntax).chains("page.html")}
    return {each for each in found if not any(other.startswith(f"{each}.") for other in found)}


BOTH = [
    ("{{ order.customer.name }}", {"order.customer.name"}),
    ("{% for line in order.lines %}{{ line.item }}{% endfor %}{{ line.x }}", {"order.lines.[].item", "line.x"}),
    ("{% for name, row in pairs %}{{ row.item }}{% endfor %}", {"pairs.[].1.item"}),
    ("{% with who=order.customer %}{{ who.city }}{% endwith %}", {"order.customer.city"}),
    ("{% with line=lines|first %}{{ line.item }}{% endwith %}", {"lines.[].item"}),
    ("{% with who=order|shout %}{{ who.city }}{% endwith %}", {"order"}),
    ("{% if a.b and not c.d == 'e.f' %}{% endif %}", {"a.b", "c.d"}),
    ("{# {{ order.customer }} #}order.notes", set()),
    ("{% cache 60 %}{{ order.customer }}{% endcache %}", {"order.customer"}),
]


@pytest.mark.parametrize("syntax", ["django", "jinja"])
@pytest.mark.parametrize(("text", "expected"), BOTH)
def test_what_both_languages_share(syntax, text, expected):
    assert longest({"page.html": text}, syntax) == expected


@pytest.mark.parametrize(
    ("syntax", "text", "expected"),
    [
        ("django", "{% comment %}\n{{ a.b }}\n{% endcomment %}{% verbatim %}{{ c }}{% endverbatim %}", set()),
        ("django", "{% with order.customer as who %}{{ who.city }}{% endwith %}", {"order.customer.city"}),
        ("django", '{% url "a b" key=order.shop.pk as link %}{{ link.x }}', {"order.shop.pk"}),
        ("django", '{{ a|default:b.c|date:"x|y" }}', {"a", "b.c"}),
        ("django", "{% regroup orders by customer.city as cities %}", {"orders.[].customer.city"}),
        ("jinja", "{% set who = order.buyer() %}{{ who['city'] }}", {"order.buyer.().city"}),
        ("jinja", "{{ orders|map(attribute='customer.city')|join }}", {"orders.[].customer.city"}),
        ("jinja", "{% macro show(order) %}{{ order.notes }}{% endmacro %}", set()),
        ("jinja", "{{ order.notes }}{% if %}", set()),
    ],
)
def test_each_language(syntax, text, expected):
    assert longest({"page.html": text}, syntax) == expected


def test_an_included_template_sees_the_names_around_it_unless_told_only():
    page = '{% for line in lines %}{% include "a.html" %}{% include "b.html" with x=line.item only %}{% endfor %}'
    files = {"page.html": page, "a.html": "{{ line.tax }}{{ shop.owner }}", "b.html": "{{ x.maker }}{{ user.team }}"}
    assert longest(files, "django") == {"lines.[].tax", "shop.owner", "lines.[].item.maker"}


@pytest.mark.parametrize(("syntax", "inherit"), [("django", "block.super"), ("jinja", "super()")])
def test_a_replaced_block_of_the_parent_is_not_read(syntax, inherit):
    base = "{{ top }}{% block a %}{{ gone }}{% endblock %}{% block b %}{{ kept }}{% endblock %}"
    page = '{% extends "base.html" %}{% block a %}{{ own }}{% endblock %}{% block b %}{{ X }}{% endblock %}'
    assert longest({"page.html": page.replace("X", inherit), "base.html": base}, syntax) == {"top", "own", "kept"}


@pytest.mark.parametrize("syntax", ["django", "jinja"])
def test_a_chain_has_its_own_file_and_line(syntax):
    files = {"page.html": '{% include "row.html" %}', "row.html": '\ufeff\r\n\r\n{{ a }}{% include "page.html" %}'}
    (chain,) = templates(files, syntax).chains("page.html")
    assert (chain.variable, chain.path, chain.line) == ("a", "shop/templates/row.html", 3)


def test_includes_that_multiply_stop_at_the_limit():
    files = {f"{n}.html": f'{{% include "{n + 1}.html" %}}' * 2 for n in range(limits.TEMPLATE_DEPTH)}
    reader = templates(files, "django")
    assert reader.chains("0.html") == ()
    assert reader.cut_short == {"0.html"}


@pytest.mark.parametrize("syntax", ["django", "jinja"])
def test_an_endless_chain_is_cut(syntax):
    assert longest({"page.html": "{{ a" + ".b" * 120 + " }}"}, syntax) == {"a" + ".b" * limits.TEMPLATE_ATTRIBUTES}
