"""What evaluating a function found: for one set of arguments (`Outcome`), and for any (`Summary`)."""

from msgspec import Struct, field

from analyzer.evaluate.domain.demand import Demand
from analyzer.evaluate.domain.effects import Effect, EffectKey
from analyzer.evaluate.domain.join import Scope
from analyzer.evaluate.domain.parameters import NO_PARAMETERS, ParamSet, parameter_at, parameters_from
from analyzer.evaluate.domain.values import Value

GLOBAL = "global "


class Outcome(Struct, eq=False, gc=False):
    """The result of one run."""

    value: Value
    effects: list[Effect]
    demand: Demand
    tested: ParamSet
    fields: Scope
    """What it assigned to attributes of `self`, and to globals (under `GLOBAL` and the name)."""
    specialised: bool
    truncated: bool
    own_steps: int = 0
    """The steps of its own body, without those of its callees."""
    callees: "list[Outcome]" = field(default_factory=list)
    """The outcomes that it used directly."""
    most_steps: int = 0
    """At least its own steps and those of all the outcomes below it. One that is reached twice may count twice."""
    appended: list[tuple[Value, Value]] = field(default_factory=list)
    rebound: Scope = field(default_factory=dict)
    """The text that a closure leaves in variables of the function around it."""
    propagated: dict[ParamSet, list[tuple[Effect, bool]]] = field(default_factory=dict)


class Summary(Struct, eq=False, gc=False):
    """The outcome of a run with symbolic parameters, sorted by what depends on which of them."""

    outcome: Outcome
    parameters: tuple[Value, ...]
    offset: int
    """The position of its first parameter in a `ParamSet`. Those before it belong to the functions around it."""
    value: Value
    demand: Demand
    fields: Scope
    varying: list[str]
    """The fields that depend on the arguments."""
    pending: list[Effect] = field(default_factory=list)
    """Flows whose names depend on the arguments."""
    waiting: dict[EffectKey, list[Effect]] = field(default_factory=dict)
    """The same, by key."""
    settled: list[Effect] = field(default_factory=list)
    """Flows that are the same for every caller."""
    known: set[tuple[EffectKey, str]] = field(default_factory=set)
    """The key and name of each of those."""
    guessed: set[tuple[EffectKey, str]] = field(default_factory=set)
    """Of these, the tables that are guessed or only leads, which a caller may confirm."""
    closed: set[EffectKey] = field(default_factory=set)
    """The keys of those whose names must take no more text from callers."""
    needed: ParamSet = NO_PARAMETERS
    """The parameters that its flows depend on."""
    name_computed_from: ParamSet = NO_PARAMETERS
    """Those that a name is computed from, so that they cannot simply be substituted in it."""
    result_contains: ParamSet = NO_PARAMETERS
    """Those that its result or fields depend on."""
    result_computed_from: ParamSet = NO_PARAMETERS
    """Of these, the ones that cannot simply be substituted."""
    result_chosen_by: ParamSet = NO_PARAMETERS
    """Those that select among several results."""
    in_result: ParamSet = NO_PARAMETERS
    """`result_contains` and `result_chosen_by` together."""

    @property
    def own(self) -> ParamSet:
        """Its own parameters, without those of the functions around it."""
        return parameters_from(self.offset)

    def parameter(self, index: int) -> ParamSet:
        return parameter_at(self.offset + index)


class StepCount:
    """Adds up the steps of a growing list of outcomes and of all those below them. Each outcome counts once."""

    def __init__(self) -> None:
        self._seen: set[Outcome] = set()
        self._listed = self._steps = 0

    def of(self, outcomes: list[Outcome]) -> int:
        waiting, self._listed = outcomes[self._listed :], len(outcomes)
        while new := set(waiting) - self._seen:
            self._seen |= new
            waiting = []
            for outcome in new:
                self._steps += outcome.own_steps
                waiting += outcome.callees
        return self._steps
