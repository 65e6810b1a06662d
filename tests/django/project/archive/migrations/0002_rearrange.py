from django.db import migrations


class Migration(migrations.Migration):
    dependencies = (("archive", "0001_initial"),)
    operations = (
        migrations.RenameModel("Crate", "Box"),
        migrations.RenameField("box", "shelves", "places"),
        migrations.RemoveField("ledger", "crates"),
        migrations.AlterModelTable("ledger", "journal"),
        migrations.DeleteModel("Slip"),
        migrations.DeleteModel("TopShelf"),
        migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Kept")]),
        migrations.RunSQL(["DROP TABLE scratch"], reverse_sql="DROP TABLE totals"),
    )
