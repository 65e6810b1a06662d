"""The manual's example: a column that the shop drops, and that only the analytics team's dbt model still reads."""

import re
import shutil
from pathlib import Path

from tests.helpers import dfg, git_repository, write_files

ROOT = Path(__file__).parents[2]


def test_dropping_a_column_of_the_shop_fails_as_the_manual_shows(tmp_path, monkeypatch):
    for folder in ("repos/shop", "analytics"):
        shutil.copytree(ROOT / "fixtures" / folder, tmp_path / Path(folder).name)
    shop = git_repository(tmp_path / "shop", {})
    models = (
        (shop / "shop/models.py").read_text().replace('    status: Mapped[str] = mapped_column(default="new")\n', "")
    )
    write_files(
        shop, {"migrations/0002_no_status.sql": "ALTER TABLE orders DROP COLUMN status;\n", "shop/models.py": models}
    )
    monkeypatch.chdir(tmp_path)
    result = dfg("check", "shop", "--base", "main", "--with", "analytics")
    manual = (ROOT / "docs/dbt.md").read_text()
    [shown] = re.findall(r"\$ dfg check shop --base main --with analytics\n(.*?)```", manual, re.DOTALL)
    assert result.exit_code == 1
    assert result.stdout.startswith(shown)
