"""The interface between the interpreter and the libraries: the hooks it calls, and what a hook may ask of it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Literal, Protocol

from analyzer.evaluate.domain.access import Access as Access
from analyzer.evaluate.domain.access import Detail as Detail
from analyzer.evaluate.domain.access import Respell as Respell
from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.domain.parameters import ParamSet
from analyzer.evaluate.domain.values import Arguments, Bound, Const, Instance, Value
from analyzer.evaluate.idioms import Idioms
from analyzer.flows.columns import LooseAttribute
from analyzer.flows.entries import Entry
from analyzer.flows.packages import SignKind
from analyzer.flows.schema import SchemaChange
from analyzer.program.deployment import Deployment
from analyzer.program.tree import Tree
from analyzer.syntax import nodes


def doubts(may: str, guess: str) -> tuple[tuple[Detail, Value], ...]:
    """The details of an access that only may happen, or whose name is a guess. An empty reason is no doubt."""
    reasons: dict[Detail, str] = {"may": may, "guess": guess}
    return tuple((key, Const(text)) for key, text in reasons.items() if text)


class Frame(Protocol):
    """The function, class body or module body being evaluated. The interpreter decides where flows end up."""

    line: int
    """Of the call or statement in hand; of the decorator, while one is applied."""

    @property
    def passed(self) -> Bound:
        """The value that each of the function's parameters had when it was called."""

    @property
    def module(self) -> ModuleInfo: ...

    @property
    def function(self) -> Function | None: ...

    @property
    def cls(self) -> ClassInfo | None:
        """The class whose body this is."""

    @property
    def outermost(self) -> Frame:
        """The frame whose call this one is evaluated for; itself, if it runs with symbolic parameters."""

    @property
    def inner_lines(self) -> tuple[int, ...]:
        """The line in hand in each frame from below `outermost` down to this one."""

    @property
    def with_columns(self) -> bool:
        """As `World.with_columns`."""

    def touch(self, access: Access) -> None:
        """Records a flow at `line`."""

    def needs_text(self, value: Value) -> None:
        """Has this function evaluated again for each caller that says anything about the parameters in a value."""

    def needs_phrase(self, value: Value) -> None:
        """The same, but only for callers that pass more than a single word."""

    def needs_type(self, value: Value) -> None:
        """The same, but only for callers that pass an object, class, function or handle."""

    def depends_on_caller(self) -> None:
        """Has this run repeated for each caller, even with equal arguments: it records something at `outermost`."""

    def call(self, callee: Value, arguments: Arguments) -> Value: ...

    def attribute(self, receiver: Value, name: str) -> Value: ...

    def plain_attribute(self, receiver: Value, name: str) -> Value | None:
        """What scanned code defines for an instance or class, asking no library."""

    def item(self, receiver: Value, key: Value) -> Value: ...

    def element(self, collection: Value) -> Value:
        """What iterating gives, as one value."""

    def evaluate(self, expression: nodes.Expr) -> Value: ...

    def typed(self, annotation: nodes.Expr) -> Value | None:
        """A value of the annotated type, if the type says anything."""


class World(Protocol):
    """The repository under analysis, and the libraries that it imports from the others."""

    @property
    def tree(self) -> Tree: ...

    @property
    def deployment(self) -> Deployment: ...

    @property
    def with_columns(self) -> bool:
        """Whether the scan wants columns. If not, a library should spend no time on them."""

    @property
    def modules_done(self) -> bool:
        """Whether the top level of every scanned module has run."""

    @property
    def rendered_files(self) -> set[str]:
        """The paths of the SQL templates that some code fills in. That code's flows have the names that they lack."""

    def undescribed(self, dotted: str) -> str:
        """The package or subpackage that holds a name, unless it is Python's or a library describes it."""

    def note_package_sign(self, dotted: str, kind: SignKind, module: ModuleInfo, line: int) -> None:
        """Says that the package that holds a name may hide a flow. It is ignored if the package is described."""

    def note_setting_used(self, name: str) -> None:
        """Says that the code reads a setting that `dfg.toml` supplies."""

    @property
    def has_environment(self) -> bool:
        """Whether there are installed packages to read."""

    def watch(self, name: str) -> None:
        """Has the attribute and item hooks asked about this name on any receiver, known or not."""

    def modules(self) -> Sequence[ModuleInfo]:
        """This repository's scanned Python files, not necessarily run yet."""

    def classes(self) -> Sequence[ClassInfo]:
        """Every class defined so far, in any repository, after running each module body that has not started.

        Asked from inside a module body, it lacks the classes further down in the bodies still running: so ask late
        (in a function, or in `finish`), or cache by its length.
        """

    def is_claimed(self, cls: ClassInfo) -> bool:
        """Whether some library describes what a class inherits."""

    def knows(self, package: str) -> bool:
        """Whether some library describes a top-level package."""

    def module_at(self, path: str) -> ModuleInfo | None:
        """A file of this repository, tests included."""

    def resolve(self, dotted: str, near: ModuleInfo) -> Value:
        """What importing a dotted name from that module gives: a `ModuleRef`, something in one, or an `External`."""

    def lookup(self, module: ModuleInfo, name: str) -> Value | None:
        """A module's global, after running its body. Decorated functions come decorated."""

    def frame(self, module: ModuleInfo, line: int) -> Frame:
        """A frame for asking questions about a module, or for flows that a declaration makes on one of its lines."""

    def scratch(self, module: ModuleInfo) -> Frame:
        """A frame whose flows are thrown away."""

    def note_attribute(self, attribute: LooseAttribute) -> None:
        """Passes an attribute on to the search for mentions of columns."""

    def run_mentions(self, word: str) -> None:
        """Evaluates now every function and module body of this repository whose source holds the word.

        For facts that are set in one place and needed in another, such as `config.from_object(...)`.
        """

    def note_limit(self, limit: str, module: ModuleInfo, line: int) -> None:
        """Reports that a limit cost flows on a line. For a name that a limit cut short, use `past_limit` instead."""

    def note_unread(self, path: str, reason: str) -> None:
        """Reports a file of this repository whose flows are missing."""

    def mark_entry(self, target: Value, entry: Entry) -> None:
        """Says that the outside world starts a function or class: `route GET /users/*`, `task send`, `command x`."""

    def mark_lines(self, module: ModuleInfo, first: int, last: int, entry: Entry) -> None:
        """The same for some lines of a function or module, such as one task of a DAG."""

    def name_route(self, view: Value, name: str) -> None:
        """Gives a view, or the module that declares its route, a name by which other code asks for its URL."""

    def link(self, frame: Frame, target: Value) -> None:
        """Adds to the call graph a use that a library makes for the code, as of a class that a string names."""

    def change_schema(
        self,
        module: ModuleInfo,
        line: int,
        action: Literal["create", "drop", "rename"],
        resource: str,
        origin: Literal["model", "migration", "ddl"],
        renamed_to: str = "",
        sequence: int = 0,
    ) -> None:
        """Records that a table is created, dropped or renamed."""

    def add_schema_change(self, module: ModuleInfo, change: SchemaChange, inner_lines: tuple[int, ...] = ()) -> None:
        """Records any other change, such as a foreign key. It is ignored if `module` is another repository's.

        `inner_lines` orders the changes that one call makes.
        """


class Library:
    """Each hook returns None for what is not its business; the first other answer wins.

    Hooks run many times for one line, with more or less known, and results are reused: keep them free of side effects
    other than `Frame` and `World` calls and idempotent note-taking.
    """

    idioms = Idioms()
    waits_for_import = False
    """If set, `call`, `guess_call` and `attribute` are asked only once code uses a package that it `knows`."""
    subjects: Collection[str] = ()
    """If given, `call`, `guess_call` and `attribute` need only be asked about these, which saves much time.

    Each is a package or a name in one, a kind of handle, `SCANNED`, or `.name` for an attribute of anything.
    """

    def __init__(self, world: World) -> None:
        self.world = world

    def start(self) -> None:
        """Called once, before any module body runs."""

    def modules_ran(self) -> None:
        """Called once, when every module body has run and so every class is known, before the functions are."""

    def claims(self, cls: ClassInfo) -> bool:
        """Whether the hooks should see this scanned class and its instances before its own definitions are tried.

        Asked once a class, after its body has run.
        """
        return False

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        """A call of an `External`, a `Member`, a `Handle` or a claimed `Class`. Applying a decorator is a call too.

        A scanned class that inherits from a library's gets the attributes it lacks from the `Handle` that calling
        that base gives, with the arguments of `super().__init__` (or from `annotated`). Failing that, and for
        `super().save()` on a claimed class, the callee is `Member(instance, name)`.
        """
        return None

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        """A method call that nothing else explains: on a value of unknown type, or on a stub such as a `Protocol`."""
        return None

    def unfollowed(self, frame: Frame, callee: Value, arguments: Arguments) -> None:
        """Told to every library: no hook explained this call, or a limit kept a scanned function from running."""

    def initialised_base(self, frame: Frame, instance: Instance, arguments: Arguments) -> None:
        """Told to the libraries that claim a class, when `super().__init__` goes on to a base that was not scanned."""

    def called_library(self, frame: Frame, function: Function, arguments: Arguments, found: Sequence[Access]) -> None:
        """Told after a call into another repository or an installed package, with the accesses that it led to."""

    def saw_attribute(self, frame: Frame, node: nodes.Attribute, receiver: Value, writes: bool) -> None:
        """Told of each attribute that the code reads or sets, on any receiver, if the scan wants columns."""

    def saw_call(
        self, frame: Frame, node: nodes.Call, receiver: Value, callee: Value, arguments: Arguments, result: Value
    ) -> None:
        """Told likewise after each call. For a call that is not of a method, `receiver` is the callee."""

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        """Reading an attribute of an `External`, a `Handle`, a claimed class or instance, or a module's constant."""
        return None

    def computed_attribute(self, frame: Frame, receiver: Value, name: Value) -> Value | None:
        """`getattr` on an `External` or a `Handle`, with a name that is not known yet."""
        return None

    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        """Assigning on a `Handle`, a claimed `Instance` or an untyped value. Returns the receiver as it is then."""
        return None

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        """Subscripting a `Handle`, `Member`, `External` or claimed class. A slice's key is `Unknown(SLICE)`."""
        return None

    def set_item(self, frame: Frame, receiver: Value, key: Value, value: Value | None) -> Value | None:
        """Assigning to an item of the same, or deleting it (no value). Returns the receiver as it is afterwards."""
        return None

    def element(self, frame: Frame, collection: Value) -> Value | None:
        """What iterating over a `Handle` or a claimed class gives; `list(x)`, `len(x)` and `in` ask too."""
        return None

    def enter(self, frame: Frame, manager: Value) -> Value | None:
        """What `with` gives for a `Handle`; by default, the handle."""
        return None

    def awaited(self, frame: Frame, value: Value) -> Value | None:
        """What `await` or `async for` makes of a `Handle`; by default, the handle.

        For `await row.name` on a claimed instance, it is also asked about `Member(row, name)`, for the flows alone.
        """
        return None

    def tested(self, frame: Frame, value: Value) -> None:
        """Told to every library: the code asks whether a `Handle` is true, as in `if rows:`."""

    def operate(self, frame: Frame, operator: str, operands: Sequence[Value]) -> Value | None:
        """An operator (`|`, `==`, `~`, `+`...) with a `Handle` among its operands."""
        return None

    def annotated(self, name: str, parameters: Sequence[Value | None], deps: ParamSet) -> Value | None:
        """A value of a library's type, given its dotted name and values of the types in its brackets.

        Pass `deps` on to the handle, so that callers are asked for the fields it lacks.
        """
        return None

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: ParamSet) -> Value | None:
        """What a framework passes for a parameter whose annotation says nothing: `request`, `Depends(get_db)`."""
        return None

    def knows(self, package: str) -> bool:
        """Whether this library describes a top-level package, which is then neither read nor listed by `dfg gaps`."""
        return False

    def moves_data(self, imported: str) -> bool:
        """Whether an installed module that imports this dotted name may move data, and so is worth reading."""
        return False

    def left_out(self, dotted: str) -> str:
        """For a name in a package that it knows, the subpackage that holds it, if it does not describe that one."""
        return ""

    def finish(self) -> None:
        """Called after every function has been evaluated: the time for flows and schema that declarations make."""


SLICE = "a slice"
SCANNED = "<scanned>"
"""Among `Library.subjects`: the modules, classes and instances of scanned code."""
