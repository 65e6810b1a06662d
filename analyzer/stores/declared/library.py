"""Answers the interpreter's questions from the rule book."""

from collections.abc import Iterator, Sequence

from analyzer.evaluate.definitions import ClassInfo
from analyzer.evaluate.library import Frame, Library, World
from analyzer.evaluate.values import (
    NO_ARGUMENTS,
    NONE,
    TRUE,
    Arguments,
    Class,
    Const,
    External,
    Handle,
    Instance,
    Member,
    Unknown,
    Value,
    arguments,
    handle,
)
from analyzer.rules.book import ANY_RECEIVER, KIND_PREFIX, Match, RuleBook
from analyzer.rules.loader import configured_files, rule_book
from analyzer.rules.rule import Way
from analyzer.stores.declared.declarations import apply_dictionaries
from analyzer.stores.declared.runner import DECORATOR, GUESSED, Runner
from analyzer.stores.declared.scope import UNSEEN

_OPERATORS = {"|": "__or__", "+": "__add__"}


def libraries(world: World) -> list[Library]:
    return [Declared(world, rule_book(configured_files(world.tree)))]


class Declared(Library):
    """A handle's kind may end in `/a.b`: the attributes read so far of a rule's longer name."""

    def __init__(self, world: World, book: RuleBook) -> None:
        super().__init__(world)
        self._book = book
        self.runner = Runner(world, book)

    def knows(self, package: str) -> bool:
        return package in self._book.packages

    def claims(self, cls: ClassInfo) -> bool:
        return any(self._book.dotted("subclass", base) or self._book.leads_on("", base) for base in _bases(cls))

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            return self._call_dotted(frame, callee.name, arguments) or self._method(
                frame, callee, "__call__", arguments
            )
        if type(callee) is Member:
            return self._method(frame, callee.receiver, callee.name, arguments)
        if type(callee) is not Handle:
            return None
        if callee.kind == DECORATOR:
            return self.runner.finish_decorator(frame, callee, arguments)
        kind, _, path = callee.kind.partition("/")
        return self._method(frame, Handle(kind, callee.fields, deps=callee.deps), path or "__call__", arguments)

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if type(receiver) is Unknown and receiver.origin:
            found = self._call_dotted(frame, f"{receiver.origin}.{method}", arguments)
            if found is not None:
                return found
        matches = self._book.on_handle("call", ANY_RECEIVER, method)
        if not matches:
            return None
        stranger = handle(ANY_RECEIVER, {UNSEEN: TRUE, GUESSED: TRUE}, receiver.deps)
        return self.runner.run(frame, matches, stranger, method, arguments)

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is External:
            matches = self._book.dotted("attribute", f"{receiver.name}.{name}")
            if matches:
                return self.runner.run(frame, matches, None, name, NO_ARGUMENTS)
        elif type(receiver) is not Handle:
            return self._inherited(frame, receiver, name)
        held = self._as_handle(frame, receiver)
        return None if held is None else self._handle_attribute(frame, held, name)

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
        method = _OPERATORS.get(operator)
        found = (self._method(frame, each, method, arguments(operands)) for each in operands if method)
        return next(filter(None, found), None)

    def annotated(self, name: str, parameters: Sequence[Value | None], deps: int) -> Value | None:
        matches = self._book.dotted("annotated", name)
        return handle(self._book.kind(matches[-1].rule), {UNSEEN: TRUE}, deps) if matches else None

    def finish(self) -> None:
        for cls in self.world.classes():
            if cls.module.tree is self.world.tree and (matches := self._of_bases(cls, "flows")):
                frame = self.world.frame(cls.module, cls.node.line)
                self.runner.run(frame, matches, handle(ANY_RECEIVER, {"self": Class(cls)}), cls.name, NO_ARGUMENTS)
        apply_dictionaries(self.world, self._book, self.runner)

    def _call_dotted(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        if name.partition(".")[0] not in self._book.packages:
            return None
        return self._apply(
            frame, None, name, given, self._book.dotted("call", name), self._book.dotted("decorator", name)
        )

    def _method(self, frame: Frame, receiver: Value, name: str, given: Arguments) -> Value | None:
        held = self._as_handle(frame, receiver)
        if held is None:
            inherited = self._inherited_name(receiver, name)
            return self._call_dotted(frame, inherited, given) if inherited else None
        calls, decorators = self._matches("call", held, name), self._matches("decorator", held, name)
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

    def _matches(self, way: Way, held: Handle, name: str) -> list[Match]:
        kind, _, path = held.kind.partition("/")
        return self._book.on_handle(way, kind, f"{path}.{name}" if path else name)

    def _handle_attribute(self, frame: Frame, held: Handle, name: str) -> Value | None:
        matches = self._matches("attribute", held, name)
        if matches and (found := self.runner.run(frame, matches, held, name, NO_ARGUMENTS)):
            return found
        if self._matches("call", held, name) or self._matches("decorator", held, name):
            return Member(held, name, deps=held.deps)
        kind, _, path = held.kind.partition("/")
        path = f"{path}.{name}" if path else name
        if self._book.leads_on(kind, path):
            return Handle(f"{kind}/{path}", held.fields, deps=held.deps)
        if name in ("__name__", "__module__", "__qualname__") and (function := held.get("function")):
            return frame.attribute(function, name)
        return None if name.startswith("_") else self._method(frame, held, "__getattr__", arguments([Const(name)]))

    def _as_handle(self, frame: Frame, value: Value) -> Handle | None:
        """A handle of ours, or the one that a library's global object or a subclass of its class stands for."""
        if type(value) is Handle:
            return value if value.kind.startswith(KIND_PREFIX) else None
        made = None
        if type(value) is External:
            if matches := self._book.dotted("attribute", value.name):
                made = self.runner.run(frame, matches, None, value.name, NO_ARGUMENTS)
        elif (cls := _class_of(value)) and (matches := self._of_bases(cls, "handles")):
            given = (value.arguments if type(value) is Instance else None) or NO_ARGUMENTS
            made = self.runner.run(frame, matches, handle(ANY_RECEIVER, {"self": value}), cls.name, given)
        return made if type(made) is Handle else None

    def _inherited(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        """An attribute that a scanned class has from a library's."""
        cls = _class_of(receiver)
        if cls is None or cls.member(name) is not None:
            return None
        if inherited := self._inherited_name(receiver, name):
            return External(inherited)
        held = self._as_handle(frame, receiver)
        return None if held is None else self._handle_attribute(frame, held, name)

    def _inherited_name(self, receiver: Value, name: str) -> str:
        cls = _class_of(receiver)
        names = (f"{base}.{name}" for base in (_bases(cls) if cls else ()))
        return next(
            (each for each in names if self._book.dotted("call", each) or self._book.dotted("decorator", each)), ""
        )

    def _of_bases(self, cls: ClassInfo, section: str) -> list[Match]:
        matches = (match for base in _bases(cls) for match in self._book.dotted("subclass", base))
        return [match for match in dict.fromkeys(matches) if match.rule.section == section]


def _class_of(value: Value) -> ClassInfo | None:
    return value.cls if type(value) is Instance else value.info if type(value) is Class else None


def _bases(cls: ClassInfo) -> Iterator[str]:
    return (base.name for base in cls.foreign_bases if type(base) is External)
