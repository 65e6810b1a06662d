"""One run of a function, class body or module body: its variables, and the flows it has made so far."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.domain.demand import Demand
from analyzer.evaluate.domain.effects import Effect, Site, named
from analyzer.evaluate.domain.join import Scope
from analyzer.evaluate.domain.parameters import NO_PARAMETERS, ParamSet
from analyzer.evaluate.domain.substitution import held_objects
from analyzer.evaluate.domain.values import NONE, Arguments, Bound, Func, Unknown, Value, class_behind
from analyzer.evaluate.library import Access
from analyzer.evaluate.python import annotations as types
from analyzer.evaluate.python import attributes, calls, collections, expressions
from analyzer.evaluate.summaries.summary import Outcome, StepCount, Summary
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.interpreter import Interpreter

_UNSET = Unknown("the name is `None` as far as the code tells")


class Run:
    """Implements `library.Frame` and `summaries.caller.Caller`."""

    __slots__ = (
        "appended",
        "arguments",
        "callees",
        "caller",
        "closures",
        "cls",
        "counted",
        "demand",
        "effects",
        "entered",
        "exits",
        "function",
        "had_effect",
        "is_repeatable",
        "is_shared",
        "jumps",
        "line",
        "module",
        "most_callee_steps",
        "receiver",
        "returns",
        "scope",
        "skipped",
        "specialised",
        "steps",
        "symbol",
        "tested",
        "truncated",
        "unrolled",
        "world",
        "yields",
    )

    def __init__(self, world: Interpreter, module: ModuleInfo, function: Function | None, scope: Scope) -> None:
        self.world = world
        self.module = module
        self.function = function
        self.scope = scope
        """Variables. What the run has assigned to `self.x` is kept here too, as `.x`."""
        self.symbol = function.id if function else module.id
        self.cls: ClassInfo | None = None
        """The class whose body this is."""
        self.receiver = ""
        """The name of `self`."""
        self.arguments: Bound = ()
        self.is_repeatable = True
        """Whether the statement in hand depends on its variables alone. A library may keep notes between lines."""
        self.line = 0
        self.caller: Run | None = None
        self.specialised = False
        """Whether it runs with a caller's arguments."""
        self.is_shared = True
        """Whether its outcome holds for other callers with the same arguments."""
        self.truncated = False
        """Whether a limit or a cycle made it less precise than it could be."""
        self.had_effect = False
        """Whether the statement in hand made a flow or changed a variable, or might with other arguments."""
        self.effects: dict[Effect, None] = {}
        self.demand = Demand()
        self.steps = 0
        """The calls that it has evaluated itself."""
        self.callees: list[Outcome] = []
        """The outcomes that it used directly, in order."""
        self.most_callee_steps = 0
        """An upper bound of the steps of those, and of theirs. It is made exact only when it reaches a limit."""
        self.counted: StepCount | None = None
        self.tested: ParamSet = NO_PARAMETERS
        """The parameters that branches depended on."""
        self.unrolled = 1
        """How many times the loops around the current statement repeat it."""
        self.returns: list[Value] = []
        self.yields: list[Value] = []
        self.exits: list[Scope] = []
        self.jumps: list[Scope] = []
        self.closures: dict[Function, Scope] = {}
        """The nested functions, each with the variables of the branch that defined it."""
        self.appended: list[tuple[Value, Value]] = []
        """The text that it appends to lists that its callers pass, each with the parameter."""
        self.skipped: dict[nodes.Node, tuple[list[nodes.Stmt], Scope]] = {}
        self.entered: set[nodes.Node] = set()

    @property
    def site(self) -> Site:
        return Site(self.module, self.line)

    @property
    def passed(self) -> Bound:
        self.is_repeatable = False
        return self.arguments

    @property
    def outermost(self) -> Run:
        return self if self.caller is None else self.caller.outermost

    @property
    def is_scratch(self) -> bool:
        """Whether it stands for no line of the code, and is only made for a value."""
        return not self.symbol

    @property
    def is_at_import(self) -> bool:
        outermost = self.outermost
        return outermost.function is None and not outermost.is_scratch

    @property
    def inner_lines(self) -> tuple[int, ...]:
        return () if self.caller is None else (*self.caller.inner_lines, self.line)

    @property
    def with_columns(self) -> bool:
        return self.world.with_columns

    def touch(self, access: Access) -> None:
        site, name = Site(self.module, self.line), access.name
        self.is_repeatable &= access.stage == "builds"
        self.record(Effect(self.line, site, site, access), _UNSET if not self.specialised and name == NONE else name)

    def record(self, effect: Effect, name: Value) -> None:
        self.had_effect = True
        for _, detail in effect.access.details:
            self.demand.carried |= detail.deps
        for each in named(effect, name):
            self.effects[each] = None

    def needs_text(self, value: Value) -> None:
        self.demand.text |= value.deps

    def needs_phrase(self, value: Value) -> None:
        self.demand.phrases |= value.deps

    def needs_type(self, value: Value) -> None:
        cls = class_behind(value)
        if cls is not None and not self.world.hierarchy.has_claimed_descendant(cls):
            return
        source = held_objects(value)
        self.demand.objects |= source
        self.demand.functions |= source

    def depends_on_caller(self) -> None:
        if self.caller is not None:
            self.is_shared = False
            self.caller.depends_on_caller()

    def charge(self, outcome: Outcome) -> None:
        """Adds a callee's steps to the run's. A remembered outcome counts too, so it is no matter who called first."""
        self.callees.append(outcome)
        self.most_callee_steps += outcome.most_steps

    def has_taken(self, steps: int) -> bool:
        """Whether it has taken this many steps, with the functions that it had evaluated with its arguments."""
        if self.steps + self.most_callee_steps < steps:
            return False
        self.counted = self.counted or StepCount()
        self.most_callee_steps = self.counted.of(self.callees)
        return self.steps + self.most_callee_steps >= steps

    def summary_of(self, func: Func) -> Summary | None:
        return self.world.summaries.of(self, func)

    def specialise(self, func: Func, summary: Summary, bound: Bound) -> Outcome | Unknown:
        return self.world.summaries.specialise(self, func, summary, bound)

    def is_claimed(self, cls: ClassInfo) -> bool:
        return bool(self.world.hierarchy.claimants(cls))

    def call(self, callee: Value, arguments: Arguments) -> Value:
        return calls.call(self, callee, arguments)

    def attribute(self, receiver: Value, name: str) -> Value:
        return attributes.attribute(self, receiver, name)

    def plain_attribute(self, receiver: Value, name: str) -> Value | None:
        return attributes.defined_attribute(self, receiver, name)

    def item(self, receiver: Value, key: Value) -> Value:
        return collections.item(self, receiver, key)

    def element(self, collection: Value) -> Value:
        return collections.element(self, collection)

    def evaluate(self, expression: nodes.Expr) -> Value:
        return expressions.EVALUATORS[type(expression)](self, expression)

    def typed(self, annotation: nodes.Expr) -> Value | None:
        return types.typed(self.world, self.module, annotation, 0)
