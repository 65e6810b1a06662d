"""The columns that models give to the schema."""

from analyzer.flows.resource import Resource
from analyzer.flows.tsv import parse_flows
from tests.columns.helpers import names, scanned, schema_of
from tests.helpers import scan, write_files

SHOP = {
    "shop/models.py": """
        from django.db import models


        class Team(models.Model):
            name = models.TextField()

        class User(models.Model):
            email = models.TextField(db_column="EMail_Address")
            team = models.ForeignKey(Team, models.CASCADE)

        class Legacy(models.Model):
            code = models.TextField(primary_key=True)

            class Meta:
                managed = False
                db_table = "legacy"
        """
}


def test_a_model_maps_its_columns(tmp_path):
    schema = schema_of(tmp_path, SHOP)
    assert names(schema, "shop_user") == {"id", "email_address", "team_id"}
    (field,) = schema.column(Resource("db:shop_user#email_address")).mapped
    assert (field.name, str(field.location)) == ("User.email", "app:shop/models.py:8")
    assert schema.lists_all_columns(Resource("db:shop_user"))


def test_an_unmanaged_model_maps_columns_of_a_table_that_may_have_more(tmp_path):
    schema = schema_of(tmp_path, SHOP)
    assert names(schema, "legacy") == {"code"}
    assert not schema.lists_all_columns(Resource("db:legacy"))


def test_a_scan_says_whether_it_has_columns(tmp_path):
    assert scanned(tmp_path, SHOP).repositories[0].columns
    plain = parse_flows(scan(write_files(tmp_path / "app", SHOP)).stdout)
    assert not plain.repositories[0].columns
    assert not [change for change in plain.schema if change.kind == "column"]
