"""Which models have receivers of deletions. Django loads their rows before it deletes them, to pass each one on."""

from functools import cached_property

from analyzer.evaluate.domain.values import Value
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import leaves, strings
from analyzer.libraries.orm.django.catalog import Catalog
from analyzer.libraries.orm.django.fields import FILE

_DELETION = ("pre_delete", "post_delete")
_LINKING = ("m2m_changed",)
_LISTENING_TO_ALL = ("actstream", "cacheops", "easyaudit", "django_elasticsearch_dsl", "django_opensearch_dsl")
"""Applications that connect a receiver of deletions with no sender."""


class Listeners:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._senders: dict[str, dict[Value | None, None]] = {name: {} for name in (*_DELETION, *_LINKING)}
        """For each signal, the senders that receivers name. None stands for any sender."""

    def note(self, signal: str, sender: Value | None) -> None:
        if signal in self._senders:
            self._senders[signal][sender] = None

    def hear_deletion(self, model: Model) -> bool:
        has_files = any(FILE in each.traits for each in model.fields.values())
        if self._catalog.histories(model) or (has_files and self._catalog.project.is_installed("django_cleanup")):
            return True
        return self._hear(_DELETION, model) or self._package_hears_all

    def hear_linking(self, link: Model) -> bool:
        return self._hear(_LINKING, link)

    def _hear(self, signals: tuple[str, ...], model: Model) -> bool:
        for signal in signals:
            self._catalog.world.run_mentions(f"{signal}.connect(")
        senders = [sender for signal in signals for sender in self._senders[signal]]
        named = (self._catalog.resolve(each) for sender in senders for each in leaves(sender))
        return None in senders or any(each.concrete is model.concrete for each in named)

    @cached_property
    def _package_hears_all(self) -> bool:
        project = self._catalog.project
        processors = strings(project.setting("HAYSTACK_SIGNAL_PROCESSOR"))
        return any("Realtime" in each for each in processors) or any(map(project.is_installed, _LISTENING_TO_ALL))
