"""Answers the interpreter's questions from the rule book."""

from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    TRUE,
    Arguments,
    Class,
    Const,
    External,
    Handle,
    Member,
    Unknown,
    Value,
    arguments,
    class_behind,
    handle,
)
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.declared.application import ApplicationState
from analyzer.libraries.declared.context import CHAINS, IDENTITY, UNSEEN
from analyzer.libraries.declared.declarations import apply_classes, apply_dictionaries, of_bases, own
from analyzer.libraries.declared.documents import is_queryset_manager
from analyzer.libraries.declared.escapes import HandleEscapes, computed_method
from analyzer.libraries.declared.namesakes import Namesakes, lead_through_wrapper, suits_plain_data
from analyzer.libraries.declared.runner import DECORATOR, Runner, passes_required
from analyzer.libraries.declared.task_routes import note_task_routes
from analyzer.libraries.http.patterns import is_router
from analyzer.rules.book import ANY_RECEIVER, KIND_PREFIX, Match, RuleBook
from analyzer.rules.loader import configured_files, rule_book
from analyzer.syntax import nodes

_PATH = "?path"
"""A field that holds the attributes read so far of a rule's longer name, as `objects` of `objects.filter`."""
_FETCHED = "?fetched"
"""A field that holds the attribute for which `__getattr__` gave a handle. If that is called, it was a method."""


def libraries(world: World) -> list[Library]:
    return [Declared(world, rule_book(configured_files(world.tree))), ApplicationState(world)]


class Declared(Library):
    def __init__(self, world: World, book: RuleBook) -> None:
        super().__init__(world)
        self._book = book
        self._namesakes = Namesakes(world, book)
        self._escapes = HandleEscapes(world, book)
        self.runner = Runner(world, book)

    def start(self) -> None:
        self.world.watch("__name__")

    def knows(self, package: str) -> bool:
        return package in self._book.packages

    def left_out(self, dotted: str) -> str:
        return self._book.left_out(dotted)

    def claims(self, cls: ClassInfo) -> bool:
        return any(self._book.dotted("subclass", base) or self._book.leads_on("", base) for base in cls.external_bases)

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            return self._call_dotted(frame, callee.name, arguments)
        if type(callee) is Member:
            return self._method(frame, callee.receiver, callee.name, arguments)
        if type(callee) is not Handle:
            return None
        if type(method := callee.get(_FETCHED)) is Member:
            self.unfollowed(frame, method, arguments)
            return RUN_TIME
        return self._method(frame, callee, "__call__", arguments)

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        # Any callback may be called with any keywords, so that is no shape.
        if method == "__call__" and arguments.more_keywords is not None:
            return None
        if type(receiver) is Handle and not is_router(receiver):
            return None
        if type(receiver) is Unknown and (found := self._call_dotted(frame, f"{receiver.origin}.{method}", arguments)):
            return found
        if type(receiver) is Member and (matches := self._book.on_handle("attribute", ANY_RECEIVER, receiver.name)):
            held = self.runner.run(frame, matches, _stranger(receiver), receiver.name, NO_ARGUMENTS)
            if held and (found := self._method(frame, held, method, arguments)):
                return found
        calls, decorators = (self._book.on_handle(way, ANY_RECEIVER, method) for way in ("call", "decorator"))
        if (calls or decorators) and (
            found := self._apply(frame, _stranger(receiver), method, arguments, calls, decorators)
        ):
            return found
        return self._call_namesake(frame, receiver, method, arguments)

    def unfollowed(self, frame: Frame, callee: Value, arguments: Arguments) -> None:
        self._escapes.passed_on(frame, callee, arguments)
        receiver, path = callee, []
        while type(receiver) is Member:
            path.append(receiver.name)
            receiver = receiver.receiver
        is_inherited = bool(path) and type(receiver) is Class and not receiver.info.member(path[-1])
        if (is_inherited or (path and type(receiver) is Handle)) and (held := self._as_handle(frame, receiver)):
            self._escapes.unknown_method(frame, *_located(held, ".".join(reversed(path))), arguments, callee.deps)

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is Handle:
            return self._handle_attribute(frame, receiver, name) if receiver.kind.startswith(KIND_PREFIX) else None
        if type(receiver) is Member:
            return Const(receiver.name) if name == "__name__" and type(receiver.receiver) is Handle else None
        if type(receiver) is not External:
            return self._inherited(frame, receiver, name)
        found = self._global(frame, receiver.name)
        return self._global(frame, f"{receiver.name}.{name}") if found is None else frame.attribute(found, name)

    def computed_attribute(self, frame: Frame, receiver: Value, name: Value) -> Value | None:
        held = self._as_handle(frame, receiver)
        if held is None or not self._book.resource_kinds(held.kind):
            return None
        frame.needs_text(name)
        method = computed_method(held, name)
        return self._fetched(frame, held, name, method) or method

    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        if type(receiver) is not Handle:
            return None
        return self._method(frame, receiver, "__setattr__", arguments([Const(name), value])) and receiver

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        return self._method(frame, receiver, "__getitem__", arguments([key]))

    def set_item(self, frame: Frame, receiver: Value, key: Value, value: Value | None) -> Value | None:
        method = "__delitem__" if value is None else "__setitem__"
        return self._method(frame, receiver, method, arguments([key, value or NONE])) and receiver

    def element(self, frame: Frame, collection: Value) -> Value | None:
        return self._method(frame, collection, "__iter__", NO_ARGUMENTS)

    def operate(self, frame: Frame, operator: str, operands: Sequence[Value]) -> Value | None:
        if operator == "in":
            return self._method(frame, operands[1], "__contains__", arguments(operands[:1]))
        return self._method(frame, operands[0], "__truediv__", arguments(operands[1:])) if operator == "/" else None

    def annotated(self, name: str, parameters: Sequence[Value | None], deps: int) -> Value | None:
        matches = self._book.dotted("annotated", name)
        if not matches:
            return None
        marks = (UNSEEN, CHAINS) if matches[-1].rule.chains else (UNSEEN,)
        return handle(self._book.kind(matches[-1].rule), dict.fromkeys(marks, TRUE), deps)

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        for base in function.owner.external_bases if function.owner else ():
            for match in self._book.dotted("parameter", f"{base}.{function.name}"):
                if function.node.parameters.index(parameter) == len(match.parameters) - 1:
                    return self.runner.run(frame, [Match(match.rule, ())], None, function.name, NO_ARGUMENTS)
        return None

    def finish(self) -> None:
        apply_classes(self.world, self._book, self.runner)
        apply_dictionaries(self.world, self._book, self.runner)
        note_task_routes(self.world)

    def _call_namesake(self, frame: Frame, receiver: Value, method: str, given: Arguments) -> Value | None:
        for held in self._namesakes.handles(receiver):
            calls = [each for each in self._book.on_handle("call", held.kind, method) if passes_required(each, given)]
            if not calls or suits_plain_data(method, given):
                continue
            if not self._namesakes.is_wrapped(receiver, method):
                return self.runner.run(frame, calls, held, method, given)
            for rule in (each.rule for each in calls if not each.rule.when):
                lead_through_wrapper(frame, rule, given)
        return None

    def _global(self, frame: Frame, name: str) -> Value | None:
        """What a library's global object is, such as `django.core.cache.cache`."""
        matches = self._book.dotted("attribute", name)
        found = self.runner.run(frame, matches, None, name, NO_ARGUMENTS) if matches else None
        return None if found == NONE else found

    def _call_dotted(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        calls, decorators = self._book.dotted("call", name), self._book.dotted("decorator", name)
        return self._apply(frame, None, name, given, calls, decorators)

    def _method(self, frame: Frame, receiver: Value, name: str, given: Arguments) -> Value | None:
        if type(receiver) is Handle and receiver.kind == DECORATOR and name == "__call__":
            return self.runner.finish_decorator(frame, receiver, given)
        if inherited := self._inherited_name(receiver, name):
            return self._call_dotted(frame, inherited, given)
        held = self._as_handle(frame, receiver)
        if held is None:
            return None
        held, name = _located(held, name)
        calls, decorators = (self._book.on_handle(way, held.kind, name) for way in ("call", "decorator"))
        return self._apply(frame, held, name, given, calls, decorators)

    def _apply(
        self,
        frame: Frame,
        held: Handle | None,
        name: str,
        given: Arguments,
        calls: list[Match],
        decorators: list[Match],
    ) -> Value | None:
        called = self.runner.run(frame, calls, held, name, given) if calls else None
        return called or (self.runner.start_decorator(frame, decorators, held, name, given) if decorators else None)

    def _handle_attribute(self, frame: Frame, receiver: Handle, name: str) -> Value | None:
        held, path = _located(receiver, name)
        matches = self._book.on_handle("attribute", held.kind, path)
        if matches and (found := self.runner.run(frame, matches, held, path, NO_ARGUMENTS)):
            return found
        if self._book.on_handle("call", held.kind, path) or self._book.on_handle("decorator", held.kind, path):
            return Member(receiver, name, deps=receiver.deps)
        if self._book.leads_on(held.kind, path):
            return Handle(held.kind, (*held.fields, (_PATH, Const(path))), deps=held.deps)
        if name in IDENTITY and (function := held.get("function")):
            return frame.attribute(function, name)
        return None if name.startswith("_") else self._fetched(frame, receiver, Const(name), Member(receiver, name))

    def _fetched(self, frame: Frame, receiver: Handle, name: Value, as_method: Member) -> Value | None:
        """What a handle's `__getattr__` gives."""
        if not self._book.on_handle("call", receiver.kind, "__getattr__"):
            return None
        found = self._method(frame, receiver, "__getattr__", arguments([name]))
        if type(found) is not Handle or self._book.on_handle("call", found.kind, "__call__"):
            return found
        fields = (*(each for each in found.fields if each[0] != _FETCHED), (_FETCHED, as_method))
        return Handle(found.kind, fields, deps=found.deps)

    def _as_handle(self, frame: Frame, value: Value) -> Handle | None:
        """A handle of ours, or the one that a library's global object or a subclass of its class stands for."""
        made: Value | None = value
        if type(value) is External:
            made = self._global(frame, value.name)
        elif (cls := class_behind(value)) and (matches := of_bases(self._book, cls, "handles")):
            made = self.runner.run(frame, matches, own(value), cls.name, NO_ARGUMENTS)
        return made if type(made) is Handle and made.kind.startswith(KIND_PREFIX) else None

    def _inherited(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        """An attribute that a scanned class has from a library's."""
        cls = class_behind(receiver)
        if cls is not None and type(receiver) is Class and is_queryset_manager(cls, name):
            name = "objects"
        elif cls is None or cls.member(name) is not None:
            return None
        if inherited := self._inherited_name(receiver, name):
            return External(inherited)
        if not any(self._knows_attribute(match, name) for match in of_bases(self._book, cls, "handles")):
            return None
        held = self._as_handle(frame, receiver)
        return None if held is None else self._handle_attribute(frame, held, name)

    def _knows_attribute(self, maker: Match, name: str) -> bool:
        kind = self._book.kind(maker.rule)
        return any(self._book.on_handle(way, kind, name) for way in ("call", "decorator", "attribute"))

    def _inherited_name(self, receiver: Value, name: str) -> str:
        """The dotted name, in a rule, of a method that a scanned class inherits."""
        cls = class_behind(receiver)
        if cls is None:
            return ""
        for base in cls.external_bases:
            if self._book.dotted("call", f"{base}.{name}") or self._book.dotted("decorator", f"{base}.{name}"):
                # A function's rule, `celery.*.signature`, also fits the method `celery.Task.signature`.
                is_own = any(self._knows_attribute(match, name) for match in of_bases(self._book, cls, "handles"))
                return "" if is_own else f"{base}.{name}"
        return ""


def _stranger(receiver: Value) -> Handle:
    return handle(ANY_RECEIVER, {UNSEEN: TRUE, "self": receiver}, receiver.deps)


def _located(held: Handle, name: str) -> tuple[Handle, str]:
    """The handle without the attributes read so far, and the name with them."""
    path = held.get(_PATH)
    if type(path) is not Const:
        return held, name
    return Handle(held.kind, held.fields[:-1], deps=held.deps), f"{path.value}.{name}"
