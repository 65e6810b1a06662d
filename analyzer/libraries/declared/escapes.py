"""What the rules cannot tell of a handle: a method that none describes, or a call that it is passed to."""

from collections.abc import Iterator

from analyzer.evaluate.domain.parameters import ParamSet
from analyzer.evaluate.domain.values import (
    NONE,
    Arguments,
    Handle,
    Member,
    Param,
    Setting,
    Text,
    Unknown,
    Value,
    depending,
    literal,
)
from analyzer.evaluate.library import Access, Frame, World
from analyzer.flows import leads
from analyzer.flows.bindings import ANONYMOUS
from analyzer.libraries.declared.context import RuleContext
from analyzer.libraries.declared.names import RESPELLINGS, Name, resource_names
from analyzer.libraries.escapes.callees import callee_name, passed
from analyzer.libraries.leads import touch_lead
from analyzer.rules.book import KIND_PREFIX, RuleBook
from analyzer.rules.templates import variables

_COMPUTED = "="


def computed_method(held: Handle, name: Value) -> Member:
    """The method that `getattr` picks at run time. Its name is a mark, and then the parameter that holds it."""
    return Member(held, _COMPUTED + (name.name if type(name) is Param else ""), deps=held.deps | name.deps)


class HandleEscapes:
    def __init__(self, world: World, book: RuleBook) -> None:
        self._world = world
        self._book = book

    def unknown_method(self, frame: Frame, held: Handle, method: str, given: Arguments, deps: ParamSet) -> None:
        """Doubts the resource that the handle stands for. On a client, which stands for none, it gives a `?` flow.

        If the method's name is computed from the parameters `deps`, the doubt or flow waits for the callers.
        """
        kinds = self._book.resource_kinds(held.kind)
        if not kinds or self._book.describes(held.kind, method):
            return
        _, is_computed, parameter = method.partition(_COMPUTED)
        reason = "its method is picked at run time" if is_computed else f"no rule describes the method `{method}`"
        if is_computed:
            # Once a caller names the method, any argument may name the resource.
            frame.needs_text(given)
        picked_by = Param(parameter, deps=deps) if parameter and deps else None
        if self._doubt_own(frame, held, reason, picked_by):
            return
        self._doubt_named(frame, held, given, reason)
        if self._book.lists_every_method(held.kind):
            frame.touch(Access(kinds[0], picked_by or Unknown(reason), "CALL", False, "unknown method"))
        else:
            # The example of a user's rule file fails on a flow that it does not expect.
            touch_lead(frame, kinds[0], Unknown(reason), reason, None, strong=True)

    def passed_on(self, frame: Frame, callee: Value, given: Arguments) -> None:
        values = (each.receiver if type(each) is Member else each for each in passed(given))
        held = [each for each in values if type(each) is Handle and each.kind.startswith(KIND_PREFIX)]
        for each in held if held and (name := callee_name(callee)) else ():
            if not self._doubt_own(frame, each, f"it is passed to {name}"):
                self._doubt_named(frame, each, given, f"its name and a client are passed to {name}")

    def _doubt_own(self, frame: Frame, held: Handle, reason: str, picked_by: Param | None = None) -> bool:
        names = list(dict.fromkeys(self._own_names(frame, held)))
        for each in names:
            access: leads.Access = "write" if each.kind == "task" else "any"
            name = depending(each.name, picked_by.deps, picked_by.name) if picked_by else each.name
            touch_lead(frame, each.kind, name, reason, RESPELLINGS.get(each.kind), access, strong=True)
        return bool(names)

    def _doubt_named(self, frame: Frame, client: Handle, given: Arguments, reason: str) -> None:
        """Any text beside a client may name one of its resources."""
        texts = [each for each in passed(given) if literal(each) or (type(each) in (Text, Setting) and not each.deps)]
        for kind in self._book.resource_kinds(client.kind):
            for each in (name for text in texts for name in resource_names(kind, text)):
                touch_lead(frame, each.kind, each.name, reason, RESPELLINGS.get(each.kind), guessed=True)

    def _own_names(self, frame: Frame, held: Handle) -> Iterator[Name]:
        """The resources that a handle's flows name when a call passes nothing: a bucket's, but not a client's."""
        for rule in self._book.flows_on(held.kind):
            unset = {each.name: NONE for trigger in rule.triggers for each in trigger.parameters}
            scope = RuleContext(self._book, self._world, frame, held, dict(unset))
            for resource in (*rule.reads, *rule.writes):
                if any(name not in unset or held.get(name) for name in variables(resource.name)):
                    names = resource_names(resource.kind, scope.value(resource.name) or NONE)
                    yield from (each for each in names if ANONYMOUS not in (literal(each.name) or ""))
