"""The targets of a project's profile: the warehouses that it is built in."""

import posixpath
import re
from typing import NamedTuple

from analyzer.dbt.files import Settings
from analyzer.dbt.production import Production
from analyzer.dbt.projects import Package
from analyzer.errors import InputError
from analyzer.program.deployment import PLACEHOLDER
from analyzer.program.documents import table, word
from analyzer.program.stages import Stage, stage_of

SCHEMA_KEYS = ("schema", "dataset")
DATABASE_KEYS = ("database", "dbname", "project", "catalog")

_PROFILES = re.compile(r"(?:[\w-]*[._-])?profiles?(?:[._-][\w-]+)?\.ya?ml(?:[._-]\w+)?")


class Target(NamedTuple):
    """`settings` may hold Jinja. Without a profile, both fields are empty."""

    name: str
    settings: Settings


def targets_of(root: Package, production: Production) -> list[Target]:
    """Nearest production first, or the one that `dfg.toml` names. One for tests counts only if there is no other."""
    config = root.files.tree.config
    path, profile = _profile(root)
    outputs = {str(name): _without_blanks(table(output)) for name, output in table(profile, "outputs").items()}
    if config.dbt_target and outputs and config.dbt_target not in outputs:
        raise InputError(f"dbt_target is `{config.dbt_target}`, but {path} has only {', '.join(outputs)}")
    if not config.dbt_target and all(stage_of(name) is not Stage.PRODUCTION for name in outputs):
        outputs |= _unlisted(production, outputs.get(word(profile.get("target"))) or next(iter(outputs.values()), {}))

    def distance(name: str) -> tuple[bool, Stage, bool, int]:
        return name != config.dbt_target, stage_of(name), name != profile.get("target"), len(name)

    names = sorted(outputs, key=distance) or [config.dbt_target]
    first, *others = (Target(name, outputs.get(name, {})) for name in names)
    if config.dbt_schema:
        first = Target(first.name, first.settings | {"schema": config.dbt_schema})
    return [first, *(each for each in others if stage_of(each.name) is not Stage.TEST)]


def _without_blanks(output: Settings) -> Settings:
    """An example leaves words such as `<your schema>` to be filled in."""
    return {key: each for key, each in output.items() if "{" in word(each) or not PLACEHOLDER.search(word(each))}


def _unlisted(production: Production, usual: Settings) -> dict[str, Settings]:
    """Production's target, where the profile lacks it and other files tell of it.

    If they give only its name, it has the places of the profile's `usual` target that are not named for another stage.
    """
    name, settings = production.written_target() or ("", {})
    name = name or production.target_name()
    if not name:
        return {} if usual or not settings else {"": settings}
    places = {key: usual[key] for key in ("type", *SCHEMA_KEYS, *DATABASE_KEYS) if key in usual}
    return {name: settings or {key: each for key, each in places.items() if is_shared(word(each))}}


def is_shared(name: str) -> bool:
    """Whether a schema or database may be production's. dbt's habit is to call a developer's own `dbt_NAME`."""
    stage = stage_of(name)
    return stage is Stage.PRODUCTION or (stage is Stage.ANY and not name.lower().startswith("dbt_"))


def _profile(root: Package) -> tuple[str, Settings]:
    """The project's profile, from the nearest file that has it."""
    files, name = root.files, word(root.settings.get("profile"))

    def distance(path: str) -> tuple[Stage, int, bool, int]:
        shared = len(posixpath.commonpath([path, root.path]))
        stage = max(stage_of(path[shared:]), Stage.ANY)
        return stage, -shared, posixpath.basename(path) != "profiles.yml", path.count("/")

    paths = (path for path in files.tree.paths if "profile" in path and _PROFILES.fullmatch(posixpath.basename(path)))
    for path in sorted(paths, key=distance):
        if "outputs" in files.text(path) and (profile := table(files.settings(path), name)):
            return path, profile
    return "", {}
