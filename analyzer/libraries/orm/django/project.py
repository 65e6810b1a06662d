"""What the settings and application configurations say: app labels, the user model, the longest table name."""

import hashlib
import re
from collections.abc import Iterator
from functools import cached_property

from analyzer.evaluate.domain.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.domain.values import Class, Const, External, Map, ModuleRef, Value, possibilities
from analyzer.evaluate.library import World
from analyzer.libraries.orm.core.reading import first_string, is_false, is_true, last_name, strings
from analyzer.libraries.orm.django.contrib import DEFAULT_USER, USER_SETTING
from analyzer.libraries.settings.sources import is_settings_module, stage_of_module
from analyzer.program.stages import Stage, stage_of
from analyzer.syntax import nodes

_PLAIN_BASES = frozenset(map(External, ("builtins.object", "django.contrib.auth.models.AnonymousUser")))
_NAME_LIMITS = {"postg": 63, "mysql": 64, "oracle": 30}
_DOTTED_STRING = re.compile(rb"""["'](\w+(?:\.\w+)+)["']""")
_SETS_CACHES = re.compile(rb"^[ \t]*CACHES\b *[:=]", re.MULTILINE)


def in_migration(module: ModuleInfo) -> bool:
    return "migrations" in module.path.split("/")[:-1]


def holds_models(module: ModuleInfo) -> bool:
    return "models" in module.path.removesuffix(".py").split("/")


class Project:
    def __init__(self, world: World) -> None:
        self.world = world
        self._labels: dict[ModuleInfo, str] = {}
        self._users: dict[ModuleInfo | None, str] = {}
        self._configs: list[ClassInfo] = []

    @cached_property
    def modules(self) -> list[ModuleInfo]:
        """The repository's modules that import Django."""
        return [module for module in self.world.modules() if self.uses_django(module)]

    @staticmethod
    def uses_django(module: ModuleInfo) -> bool:
        return module.node is not None and any(
            each.module.partition(".")[0] == "django" for each in module.node.imports
        )

    def run(self, module: ModuleInfo) -> None:
        self.world.lookup(module, "__name__")

    def global_of(self, module: ModuleInfo, name: str) -> Value | None:
        return self.world.lookup(module, name)

    def load_models(self) -> None:
        """Runs the modules that Django would look in for models."""
        for module in self._model_modules:
            self.run(module)

    def load_class(self, name: str) -> None:
        for module in self._class_modules.get(name.lower(), ()):
            if not module.started:
                self.run(module)

    @cached_property
    def _class_modules(self) -> dict[str, list[ModuleInfo]]:
        found: dict[str, list[ModuleInfo]] = {}
        for module in self._model_modules:
            for name in _class_names(module.node.body if module.node else []):
                found.setdefault(name.lower(), []).append(module)
        return found

    @cached_property
    def _model_modules(self) -> list[ModuleInfo]:
        if not self.modules:
            return []
        own = [module for module in self.world.modules() if holds_models(module)]
        return [*own, *self.package_models] if self.world.has_environment else own

    @cached_property
    def package_models(self) -> list[ModuleInfo]:
        """The `models` modules of the applications that are installed packages."""
        packages = (entry.partition(".apps.")[0] for entry in self.installed)
        found = (self.world.resolve(f"{package}.models", self.modules[0]) for package in packages)
        return [each.info for each in found if type(each) is ModuleRef and each.info.is_installed]

    def note_class(self, cls: ClassInfo) -> None:
        if any(base.startswith("django.") and base.endswith("Config") for base in cls.external_bases):
            self._configs.append(cls)

    def setting(self, name: str, near: ModuleInfo | None = None) -> Value | None:
        if not self.modules:
            return None
        near = near or self.modules[0]
        return self.world.frame(near, 1).attribute(self.world.resolve("django.conf.settings", near), name)

    @cached_property
    def installed(self) -> list[str]:
        return strings(self.setting("INSTALLED_APPS"))

    @cached_property
    def sets_deployed_caches(self) -> bool:
        """Whether `CACHES` is set outside the settings for development, which say nothing of production's cache."""
        paths = (module.path for module in self.world.modules())
        deployed = (path for path in paths if stage_of(path.rpartition("/")[2]) < Stage.DEVELOPMENT)
        return any(_SETS_CACHES.search(self.world.tree.read(path) or b"") for path in deployed)

    @cached_property
    def listed_names(self) -> dict[ModuleInfo, dict[str, int]]:
        """For each settings module but the tests', the line of each dotted name that it has as a string."""
        found: dict[ModuleInfo, dict[str, int]] = {}
        for module in self.world.modules():
            if is_settings_module(module) and stage_of_module(module) is not Stage.TEST:
                for number, line in enumerate((self.world.tree.read(module.path) or b"").splitlines(), start=1):
                    for name in _DOTTED_STRING.findall(line.partition(b"#")[0]):
                        found.setdefault(module, {}).setdefault(name.decode(), number)
        return found

    def user_label(self, near: ModuleInfo | None) -> str:
        """The user model's label as a module sees it, since a repository may hold several projects."""
        if near not in self._users:
            self._users[near] = self.user_among(self.setting(USER_SETTING, near))
        return self._users[near]

    def user_among(self, setting: Value | None) -> str:
        """Of the user models that several settings modules name, the first whose table can be told."""
        labels = strings(setting) or [DEFAULT_USER]
        return next((each for each in labels if each == DEFAULT_USER or self.has_class(last_name(each))), labels[0])

    def has_class(self, name: str) -> bool:
        """Whether a module of models has a class statement of this name, though it may not have run yet."""
        return name.lower() in self._class_modules

    def plain_class(self, name: str) -> ClassInfo | None:
        """The class of this name in a module of models, if it has no base that could make it a model."""
        classes = [cls for module in self._class_modules.get(name.lower(), ()) for cls in module.classes]
        named = [cls for cls in classes if cls.name == name]
        return next((cls for cls in named if _PLAIN_BASES.issuperset(cls.foreign_bases)), None)

    def is_installed(self, package: str) -> bool:
        return package in self._installed_packages

    @cached_property
    def _installed_packages(self) -> set[str]:
        # The project may list a configuration of its own for a package's application.
        bases = [base for cls in self._named_configs for base in cls.external_bases]
        named = [first_string(cls.member("name")) for cls in self._named_configs]
        return {*self.installed, *named, *(entry.partition(".apps.")[0] for entry in (*self.installed, *bases))}

    def is_installed_package(self, label: str) -> bool:
        """Whether a label is that of an installed application with no code in this repository."""
        return label in self._package_labels

    @cached_property
    def _package_labels(self) -> set[str]:
        labels = {last_name(entry.partition(".apps.")[0]) for entry in self.installed}
        return labels - {folder for path in self._paths for folder in path.split("/")[:-1]}

    def may_have(self, package: str) -> bool:
        """Whether an application is installed or, if the settings cannot be read, imported."""
        return self.is_installed(package) if self.installed else package in self._imported

    @cached_property
    def _imported(self) -> set[str]:
        imports = [each for module in self.modules if module.node for each in module.node.imports]
        return {each.module.removesuffix(".models") for each in imports}

    def default_table(self, prefix: str, name: str) -> str:
        """`prefix_name`, shortened with a digest where the database would refuse it."""
        table = f"{prefix}_{name}"
        if len(table) <= min(_NAME_LIMITS.values()) or not self._name_limit or len(table) <= self._name_limit:
            return table
        return table[: self._name_limit - 4] + hashlib.md5(table.encode(), usedforsecurity=False).hexdigest()[:4]

    @cached_property
    def _name_limit(self) -> int:
        databases = self.setting("DATABASES")
        found = [each.get("default") for each in possibilities(databases or Const(None)) if type(each) is Map]
        engines = [text for default in found for text in strings(default) if ".backends." in text]
        return next((limit for engine in engines for word, limit in _NAME_LIMITS.items() if word in engine), 0)

    def label(self, module: ModuleInfo) -> str:
        """The label of the application that a module is in."""
        if module not in self._labels:
            self._labels[module] = self._find_label(module)
        return self._labels[module]

    def _find_label(self, module: ModuleInfo) -> str:
        parts = module.name.split(".")
        if not module.path.endswith("/__init__.py"):
            parts.pop()
        for length in range(len(parts), 0, -1):
            package = ".".join(parts[:length])
            if config := self._config(package, module):
                return first_string(config.member("label")) or parts[length - 1]
            is_listed = any(_same_package(entry, package) for entry in self.installed)
            if is_listed or self._inner(package, "migrations", module):
                return parts[length - 1]
        return self._label_by_folder(module)

    def _label_by_folder(self, module: ModuleInfo) -> str:
        """The label when there are no settings: that of the folder that holds `models` or `migrations`."""
        parts = module.path.removesuffix(".py").split("/")
        folder = parts[: max((at for at, part in enumerate(parts) if part in ("models", "migrations")), default=-1)]
        path = "/".join([*folder, "apps.py"])
        if module.tree is self.world.tree and path in self._paths and (apps := self.world.module_at(path)):
            self.run(apps)
            for config in (each for each in self._configs if each.module is apps):
                if label := first_string(config.member("label")) or last_name(first_string(config.member("name"))):
                    return label
        return folder[-1] if folder else module.tree.name

    def _inner(self, package: str, name: str, near: ModuleInfo) -> ModuleInfo | None:
        folder = "/".join(near.path.split("/")[: self._depth(package, near)])
        if near.tree is self.world.tree and not {f"{folder}/{name}.py", f"{folder}/{name}/__init__.py"} & self._paths:
            return None
        found = self.world.resolve(f"{package}.{name}", near)
        return found.info if type(found) is ModuleRef else None

    @staticmethod
    def _depth(package: str, module: ModuleInfo) -> int:
        """How many folders of a module's path lead to one of the packages around it."""
        stem = module.path.removesuffix(".py").removesuffix("/__init__")
        return stem.count("/") + 1 - (module.name.count(".") - package.count("."))

    @cached_property
    def _paths(self) -> frozenset[str]:
        return frozenset(path for path in self.world.tree.paths if path.endswith(".py"))

    def _config(self, package: str, near: ModuleInfo) -> ClassInfo | None:
        """The configuration that Django would use for a package, if it has one."""
        named = self._named_configs
        if apps := self._inner(package, "apps", near):
            self.run(apps)
        names = {cls: first_string(cls.member("name")) for cls in self._configs}
        candidates = [cls for cls, name in names.items() if name == package]
        candidates = candidates or [cls for cls, name in names.items() if _same_package(name, package)]
        ranked = (
            [cls for cls in candidates if cls in named],
            [cls for cls in candidates if is_true(cls.member("default"))],
            [cls for cls in candidates if not is_false(cls.member("default"))],
            candidates,
        )
        return next((found[0] for found in ranked if found), None)

    @cached_property
    def _named_configs(self) -> set[ClassInfo]:
        """The configurations that `INSTALLED_APPS` names by their class, wherever they are defined."""
        classes = [entry for entry in self.installed if entry.rpartition(".")[2][:1].isupper()]
        found = [self.world.resolve(entry, self.modules[0]) for entry in classes]
        return {each.info for each in found if type(each) is Class}


def _class_names(body: list[nodes.Stmt]) -> Iterator[str]:
    for statement in body:
        if type(statement) is nodes.ClassDef:
            yield statement.name
        elif type(statement) is nodes.If:
            for block in (*(branch.body for branch in statement.branches), statement.orelse):
                yield from _class_names(block)


def _same_package(one: str, other: str) -> bool:
    """Whether two names mean one package. One may lack leading parts, as projects add folders to the path."""
    return bool(one) and (one == other or other.endswith(f".{one}") or one.endswith(f".{other}"))
