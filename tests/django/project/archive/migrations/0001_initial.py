from django.db import migrations, models

KEY = ("id", models.AutoField(primary_key=True))


class Migration(migrations.Migration):
    operations = (
        migrations.CreateModel("Shelf", [KEY]),
        migrations.CreateModel("Crate", [KEY, ("shelves", models.ManyToManyField("archive.Shelf"))]),
        migrations.CreateModel("Slip", [KEY, ("shelves", models.ManyToManyField("archive.Shelf"))]),
        migrations.CreateModel("Ledger", [KEY], options={"db_table": "ledger"}),
        migrations.CreateModel("Kept", [KEY]),
        migrations.CreateModel("Outside", [KEY], options={"managed": False}),
        migrations.CreateModel("TopShelf", [], options={"proxy": True}, bases=("archive.shelf",)),
        migrations.AddField("ledger", "shelves", models.ManyToManyField("archive.Shelf")),
        migrations.AddField("ledger", "crates", models.ManyToManyField("archive.Crate", db_table="ledger_boxes")),
        migrations.RunSQL("CREATE TABLE scratch (id integer); CREATE TABLE totals (id integer)"),
    )
