"""Stand-ins for the macros of dbt and common packages that decide a name, or put tables and columns into a query.

Each gives only as much SQL as tells what is read. The real ones ask the warehouse, which a scan cannot.
"""

from collections import ChainMap
from functools import cache

from jinja2 import nodes

from analyzer.templates.abstract.evaluator import Macro
from analyzer.templates.jinja import parse

_DBT = """
{% macro default__generate_schema_name(custom, node) %}
    {{ return(target.schema if custom is none else target.schema ~ "_" ~ custom | trim) }}
{% endmacro %}
{% macro generate_schema_name_for_env(custom, node) %}
    {{ return(custom | trim if custom is not none and target.name == "prod" else target.schema) }}
{% endmacro %}
{% macro default__generate_database_name(custom, node) %}
    {{ return(target.database if custom is none else custom) }}
{% endmacro %}
{% macro default__generate_alias_name(custom, node) %}
    {{ return(custom or node.name ~ ("_v" ~ node.version | replace(".", "_") if node.version)) }}
{% endmacro %}
{% macro before_begin(sql) %}{{ return(sql) }}{% endmacro %}
{% macro in_transaction(sql) %}{{ return(sql) }}{% endmacro %}
{% macro after_commit(sql) %}{{ return(sql) }}{% endmacro %}
{% macro concat(fields) %}concat({{ fields | join(", ") }}){% endmacro %}
{% macro hash(field) %}md5({{ field }}){% endmacro %}
{% macro safe_cast(field) %}({{ field }}){% endmacro %}
{% macro cast(field) %}({{ field }}){% endmacro %}
{% macro date_trunc(datepart, date) %}({{ date }}){% endmacro %}
{% macro last_day(date) %}({{ date }}){% endmacro %}
{% macro split_part(string_text) %}({{ string_text }}){% endmacro %}
{% macro dateadd(datepart, interval, from_date_or_timestamp) %}({{ from_date_or_timestamp }}){% endmacro %}
{% macro datediff(first_date, second_date) %}(({{ second_date }}) - ({{ first_date }})){% endmacro %}
{% macro current_timestamp() %}current_timestamp{% endmacro %}
"""
_DBT_UTILS = """
{% macro star(from, relation_alias=false) %}{{ relation_alias ~ "." if relation_alias }}*{% endmacro %}
{% macro generate_surrogate_key(field_list) %}md5(concat({{ field_list | join(", ") }})){% endmacro %}
{% macro surrogate_key(field_list) %}
    {{- generate_surrogate_key([field_list] + varargs if field_list is string else field_list) -}}
{% endmacro %}
{% macro safe_add(field_list) %}({{ field_list | join(" + ") }}){% endmacro %}
{% macro safe_divide(numerator, denominator) %}(({{ numerator }}) / ({{ denominator }})){% endmacro %}
{% macro group_by(n) %}group by 1{% endmacro %}
{% macro pivot(column) %}max({{ column }}){% endmacro %}
{% macro date_spine(datepart, start_date, end_date) %}
    select {{ start_date }} as date_{{ datepart }}, {{ end_date }} as spine_end
{% endmacro %}
{% macro union_relations(relations) %}
    {% for each in relations %}select * from {{ each }}{{ " union all " if not loop.last }}{% endfor %}
{% endmacro %}
{% macro deduplicate(relation, partition_by, order_by) %}
    select * from {{ relation }} order by {{ partition_by }}, {{ order_by }}
{% endmacro %}
{% macro get_relations_by_pattern(schema_pattern, table_pattern, exclude="", database=target.database) %}
    {{ return([api.Relation.create(database, schema_pattern | replace("%", any), table_pattern | replace("%", any))]) }}
{% endmacro %}
{% macro get_relations_by_prefix(schema, prefix, exclude="", database=target.database) %}
    {{ return([api.Relation.create(database, schema, prefix ~ any)]) }}
{% endmacro %}
"""
"""`any` is set nowhere, and so is unknown text."""
_VAULT_TABLE = """
{% macro NAME() %}
    {% set given = kwargs.get("source_model") or varargs | last %}
    {% if given is mapping %}{% for key in given %}select * from {{ source(key, given[key]) }}{% endfor %}
    {% else %}{% for each in ([given] if given is string else given) %}
        select * from {{ ref(each) }}{{ " union all " if not loop.last }}
    {% endfor %}{% endif %}
{% endmacro %}
"""
_VAULT = "".join(
    _VAULT_TABLE.replace("NAME", name)
    for name in "stage hub link sat t_link nh_link eff_sat ma_sat xts ref_table".split()
)
"""AutomateDV, once called dbtvault, takes the names of models where others take a `ref`."""
_PACKAGES = {"dbt": _DBT, "dbt_utils": _DBT_UTILS, "automate_dv": _VAULT, "dbtvault": _VAULT}


@cache
def stand_ins(package: str) -> dict[str, Macro]:
    tree = parse(_PACKAGES.get(package, ""))
    assert tree is not None
    found = {each.name: Macro(each) for each in tree.find_all(nodes.Macro)}
    scope = ChainMap(dict(found))
    for macro in found.values():
        macro.scope = scope
    return found
