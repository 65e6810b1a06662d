"""Where the rules that ship with the scanner are."""

from pathlib import Path


def builtin_folder() -> Path:
    """Inside the package when installed from a wheel; the top-level `rules/` in a checkout."""
    package = Path(__file__).parent
    packaged = package / "builtin"
    return packaged if packaged.is_dir() else package.parents[1] / "rules"
