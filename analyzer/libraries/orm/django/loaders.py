"""The functions that give a model by its name or by a setting: `apps.get_model`, `get_user_model` and the like."""

from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Arguments,
    Const,
    Handle,
    Value,
    handle,
    literal,
    possibilities,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import given, last_name, strings
from analyzer.libraries.orm.django.migrations import Migrations
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.project import in_migration

APPS = "django.apps"
"""The registry of applications, or one application's configuration."""
_IMAGES = ("WAGTAILIMAGES_IMAGE_MODEL", "wagtailimages.Image")
_DOCUMENTS = ("WAGTAILDOCS_DOCUMENT_MODEL", "wagtaildocs.Document")
SWAPPABLE = {
    **{f"wagtail.images.get_image_model{end}": _IMAGES for end in ("", "_string")},
    **{f"wagtail.documents.get_document_model{end}": _DOCUMENTS for end in ("", "_string")},
    **{
        f"oauth2_provider.models.get_{name}_model": (
            f"OAUTH2_PROVIDER_{name.upper()}_MODEL",
            f"oauth2_provider.{name.replace('_', '')}",
        )
        for name in ("application", "access_token", "refresh_token", "grant", "id_token")
    },
}
"""The functions that give a model or its label, each with the setting that may replace it and its default."""


class Loaders:
    def __init__(self, orm: DjangoOrm, migrations: Migrations) -> None:
        self._orm = orm
        self._catalog = orm.catalog
        self._migrations = migrations

    def swapped(self, loads: bool, frame: Frame, arguments: Arguments) -> Value:
        """What swapper gives for an application's model, which the setting `APP_MODEL_MODEL` may replace."""
        frame.needs_text(arguments)
        app, name = literal(arguments.get(0, "app_label")), literal(arguments.get(1, "model"))
        if app and name:
            return self.chosen(f"{app}_{name}_MODEL".upper(), f"{app}.{name}", loads, frame, arguments)
        return self._catalog.as_value(self._catalog.unknown(), arguments.deps)

    def chosen(self, setting: str, default: str, loads: bool, frame: Frame, arguments: Arguments) -> Value:
        labels = strings(self._orm.project.setting(setting, frame.module)) or [default]
        # A reusable application runs with its own model too, wherever a project does not replace it.
        labels += [default] if self._orm.project.has_class(last_name(default)) and self._catalog.find(default) else []
        return union(self._catalog.as_value(self._catalog.load(each)) if loads else Const(each) for each in labels)

    def user_model(self, frame: Frame, arguments: Arguments) -> Value:
        return self._catalog.as_value(self._catalog.load(self._orm.project.user_label(frame.module)))

    def ask_apps(self, frame: Frame, apps: Value, method: str, arguments: Arguments) -> Value | None:
        if method == "get_app_config":
            return handle(APPS, {"label": arguments.find(0, "app_label") or RUN_TIME})
        if method not in ("get_model", "get_registered_model"):
            return None
        label = apps.get("label") if type(apps) is Handle else None
        name = arguments.find(0, "model_name") or RUN_TIME
        return self._get_model(frame, Arguments((label, name), deps=label.deps | name.deps) if label else arguments)

    def _get_model(self, frame: Frame, arguments: Arguments) -> Value:
        named = [
            each for each in (arguments.find(0, "app_label"), arguments.get(1, "model_name")) if each and given(each)
        ]
        if len(named) == 1 and "." in (label := literal(named[0]) or ""):
            named = [Const(part) for part in label.split(".", 1)]
        elif len(named) == 1:
            frame.needs_text(named[0])
            return self._catalog.as_value(self._catalog.resolve(named[0]), named[0].deps)
        frame.needs_text(arguments)
        apps = possibilities(named[0]) if named else []
        # If the app label is either a literal or unknown, as in a loader that can override apps, take the literal.
        apps = list(filter(literal, apps)) or apps
        pairs = [(app, name) for app in apps for name in possibilities(named[1])]
        models = [self._labelled(frame, literal(app), literal(name)) for app, name in pairs] or [
            self._catalog.unknown()
        ]
        return union([self._catalog.as_value(model, arguments.deps if model.abstract else 0) for model in models])

    def _labelled(self, frame: Frame, app: str | None, name: str | None) -> Model:
        if app and name is None and not in_migration(frame.module):
            return self._catalog.any_of_app(app)
        if app is None or name is None:
            return self._catalog.unknown("the model's name is known only at run time")
        if in_migration(frame.module) and frame.function:
            return self._migrations.historical(frame.module, f"{app}.{name}")
        return self._catalog.load(f"{app}.{name}")
