"""The progress of a scan, as the API reports it."""

import sys
import time

import pytest

from analyzer import api
from analyzer.scan import analyse
from tests.helpers import reading, write_files


@pytest.mark.skipif(sys.platform != "linux", reason="only forked workers inherit a patch")
def test_progress_moves_while_one_repository_is_analysed(tmp_path, monkeypatch):
    shop = write_files(tmp_path / "shop", {f"m{number}.py": reading(f"t{number}") for number in range(5)})
    real, resume, seen = analyse.finalise, tmp_path / "resume", []

    def wait_until_noticed(world):
        for _ in range(600):
            if not resume.exists():
                time.sleep(0.05)
        return real(world)

    def note(done, total):
        # Reading the files is the first half of the work.
        if total / 2 < done < total and not resume.exists():
            seen.append(done)
            resume.touch()

    monkeypatch.setattr(analyse, "finalise", wait_until_noticed)
    api.scan(shop, options=api.Options(cache=False, on_progress=note, owns_process=True))
    assert seen
