"""Django's `settings`: every settings module of a service counts, each for the stage that its name tells."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import chain

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.values import Const, External, ModuleRef, Value
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.settings.catalog import SettingCatalog, Staged
from analyzer.libraries.settings.modules import may_be_unset, module_values
from analyzer.libraries.settings.sources import is_settings_module, stage_of_class, stage_of_module
from analyzer.program.stages import Stage

_VARIABLE = "DJANGO_SETTINGS_MODULE"
_NAMED = re.compile(rb"""DJANGO_SETTINGS_MODULE["'\]]*\s*[,=]\s*["']([\w.]+)["']""")
_STARTERS = frozenset({"manage.py", "wsgi.py", "asgi.py", "celery.py", "celery_app.py"})
_PROJECT_SETTING = re.compile(rb"^\s*(?:INSTALLED_APPS|ROOT_URLCONF|DATABASES|SECRET_KEY|MIDDLEWARE)\b *[:=+]", re.M)


class DjangoSettings(Library):
    subjects = ("django",)

    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog
        self._setting: Callable[[str, str], Value] = self._read
        """Remembers its answers once every module has run."""

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is not External or receiver.name != "django.conf.settings" or not name.isupper():
            return None
        scope = self._catalog.scope(frame.module)
        return self._setting(scope, name)

    def modules_ran(self) -> None:
        self._setting = cache(self._read)

    def _read(self, scope: str, name: str) -> Value:
        own = [module for module in self._modules if self._catalog.scope(module) == scope]
        values = (value for module in own or self._modules for value in self._values(module, name))
        return self._catalog.setting(scope, name, chain(values, self._default_user(name)))

    def _default_user(self, name: str) -> Iterator[Staged]:
        """Django's own user, as the last choice, if the settings that the project starts with may name no other."""
        for module in self._named() if name == "AUTH_USER_MODEL" else ():
            if self.world.lookup(module, "INSTALLED_APPS") and may_be_unset(self.world, module, name):
                yield Stage.LOCAL, Const("auth.User")

    def _values(self, module: ModuleInfo, name: str) -> Iterator[Staged]:
        yield from module_values(self.world, module, name)
        # django-configurations keeps a class for each stage.
        for cls in module.classes:
            if (value := cls.member(name)) is not None:
                yield stage_of_class(cls), value

    @cached_property
    def _modules(self) -> list[ModuleInfo]:
        """Those that build on others come first, since they override them."""
        candidates = [module for module in self.world.modules() if is_settings_module(module)]
        found = {*self._named(), *(each for each in candidates if _PROJECT_SETTING.search(self._source(each)))}
        folders = {posixpath.dirname(module.path) for module in found}
        found.update(each for each in candidates if posixpath.dirname(each.path) in folders and _is_variant(each))
        usable = (module for module in found or candidates if stage_of_module(module) is not Stage.TEST)
        return sorted(usable, key=lambda module: (not _has_star_import(module), module.path))

    def _named(self) -> Iterator[ModuleInfo]:
        for module, name in self._started_with:
            if type(found := self.world.resolve(name, module)) is ModuleRef:
                yield found.info

    @cached_property
    def _started_with(self) -> list[tuple[ModuleInfo, str]]:
        """The files that start the project, each with a dotted name that it may take its settings from."""
        found = []
        for module in self.world.modules():
            if posixpath.basename(module.path) in _STARTERS:
                names = [name.decode() for name in _NAMED.findall(self._source(module))]
                deployed = self._catalog.deployment.values(_VARIABLE, module.path)
                found += [(module, name) for name in (*names, *(v for _, v in deployed if isinstance(v, str)))]
        return found

    def _source(self, module: ModuleInfo) -> bytes:
        return self.world.tree.read(module.path) or b""


def _has_star_import(module: ModuleInfo) -> bool:
    return module.node is not None and any(each.name == "*" for each in module.node.imports)


def _is_variant(module: ModuleInfo) -> bool:
    return "settings" in module.path or _has_star_import(module)
