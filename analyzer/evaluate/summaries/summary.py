"""What one run of a function found."""

from dataclasses import dataclass, field

from analyzer.evaluate.domain.demand import Demand
from analyzer.evaluate.domain.effects import Effect, EffectKey
from analyzer.evaluate.domain.join import Scope
from analyzer.evaluate.domain.values import Value

GLOBAL = "global "


@dataclass(slots=True, eq=False)
class Outcome:
    value: Value
    effects: list[Effect]
    demand: Demand
    tested: int
    fields: Scope
    """What it assigned to attributes of `self`, and to globals (under `GLOBAL` and the name)."""
    specialised: bool
    truncated: bool
    own_steps: int = 0
    """The steps of its own body, without those of its callees."""
    callees: "set[Outcome]" = field(default_factory=set)
    """The outcomes that it used, directly or through others."""
    appended: list[tuple[Value, Value]] = field(default_factory=list)
    rebound: Scope = field(default_factory=dict)
    """The text that a closure leaves in variables of the function around it."""
    propagated: dict[int, list[tuple[Effect, bool]]] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Summary:
    """A run with symbolic parameters, whose bits start at `offset`. Lower bits belong to captured variables."""

    outcome: Outcome
    parameters: tuple[Value, ...]
    offset: int
    value: Value
    demand: Demand
    fields: Scope
    varying: list[str]
    """The fields that depend on the arguments."""
    pending: list[Effect] = field(default_factory=list)
    """Flows whose names depend on the arguments."""
    waiting: dict[EffectKey, list[Effect]] = field(default_factory=dict)
    settled: list[Effect] = field(default_factory=list)
    known: set[tuple[EffectKey, str]] = field(default_factory=set)
    closed: set[EffectKey] = field(default_factory=set)
    needed: int = 0
    """The parameters that its flows depend on."""
    deriving: int = 0
    """Those that a name is computed from, so that they cannot simply be substituted in it."""
    containing: int = 0
    """Those that its result or fields depend on."""
    computing: int = 0
    """Of these, the ones that cannot simply be substituted."""
    choosing: int = 0
    """Those that select among several results."""
    shaping: int = 0
    """All of these."""
