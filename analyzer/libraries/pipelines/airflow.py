"""Airflow's tasks: operators, custom operators, TaskFlow functions, and the mapping of each over a list."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice, product

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.domain.objects import constructed
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Seq,
    Unknown,
    Value,
    as_map,
    handle,
    literal,
    options,
    union,
)
from analyzer.evaluate.domain.values import arguments as arguments_of
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.declared.names import RESPELLINGS, resource_names
from analyzer.libraries.leads import touch_lead
from analyzer.libraries.pipelines.dags import Dags, Task
from analyzer.libraries.pipelines.jobs import JobInputs
from analyzer.libraries.pipelines.shell import run_command
from analyzer.libraries.pipelines.values import entries_of, imports, items_of
from analyzer.libraries.sql_calls import touch_sql
from analyzer.syntax import nodes

_MAKER, _DECORATOR, _TASK = "airflow.maker", "airflow.decorator", "airflow.task"
"""An operator or task function with some of its keywords; a decorator with its options; a finished task."""
_OPERATOR = re.compile(r".*\.[A-Z]\w*(?:Operator|Sensor|Transfer)(?:Async|V\d)?")
_DECORATORS = re.compile(r"airflow\.(?:[\w.]+\.)?(dag|task_group|task|setup|teardown)(?:\.(?!\w*Decorator)([a-z_]+))?")
_SQL: tuple[str, ...] = ("sql", "hql", "bql", "select_query", "sql_query", "source_sql", "preoperator", "postoperator")
_SQL += ("mysql_preoperator", "mysql_postoperator")
_COMMANDS = ("bash_command", "command")
_FROM_FILES = frozenset({*_SQL, *_COMMANDS, "query"})
_DIALECTS = ("bigquery", "snowflake", "hive", "athena", "databricks", "spark", "mysql", "mssql", "oracle", "trino")
_NAMING = re.compile(r"(?:\w+_)?(?:(?P<db>tables?)|(?P<bucket>bucket)|(?P<kafka>topics?))(?:_name|_id)?")


class Airflow(Library):
    def __init__(self, inputs: JobInputs, rules: Library) -> None:
        super().__init__(inputs.world)
        self._dags = Dags(inputs)
        self._rules = rules

    @cached_property
    def _plugins(self) -> dict[str, Value]:
        """The classes that Airflow 1's plugins add to its own packages, under the names by which DAGs import them."""
        found: dict[str, Value] = {}
        for module in (each for each in self.world.modules() if _imports_plugin_class(each)):
            for node in (each for each in module.node.body if type(each) is nodes.ClassDef) if module.node else ():
                plugin = self.world.lookup(module, node.name)
                members = plugin.info.members if type(plugin) is Class else {}
                for kind in ("operators", "sensors", "hooks"):
                    for each in (each for each in items_of(members.get(kind)) if type(each) is Class):
                        found[f"airflow.{kind}.{each.info.name}"] = each
                        found[f"airflow.{kind}.{literal(members.get('name'))}.{each.info.name}"] = each
        return found

    def claims(self, cls: ClassInfo) -> bool:
        return any(base.startswith("airflow.") and _OPERATOR.fullmatch(base) for base in cls.external_bases)

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            return self._call_named(frame, callee, arguments)
        if type(callee) is Class and self.claims(callee.info):
            return self._make(frame, callee, arguments)
        if type(callee) is Handle and callee.kind == _DECORATOR:
            return self._decorate(frame, callee, arguments.get(0) or RUN_TIME)
        if type(callee) is Handle and callee.kind == _MAKER:
            return self._make(frame, callee, arguments)
        if type(callee) is Member:
            owner = callee.receiver
            if (type(owner) is Handle and owner.kind == _MAKER) or (type(owner) is Class and self.claims(owner.info)):
                return self._call_on_maker(frame, owner, callee.name, arguments)
            if type(owner) is Instance and callee.name in ("execute", "poke") and self.claims(owner.cls):
                self._run_own_sql(frame, owner)
                return RUN_TIME
        return None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        """A custom operator's template fields come rendered, and its base keeps each keyword under its name."""
        if type(receiver) is Handle and receiver.kind == _MAKER and name == "function":
            return receiver.get(name)
        if type(receiver) is not Instance or receiver.arguments is None or not self.claims(receiver.cls):
            return None
        own = frame.plain_attribute(receiver, name)
        if own is None:
            return receiver.arguments.get(None, name)
        if name not in _template_fields(receiver.cls):
            return own
        return self._dags.task(frame, dict(receiver.arguments.keywords)).render(own, files=True)

    def initialised_base(self, frame: Frame, instance: Instance, arguments: Arguments) -> None:
        if not self.claims(instance.cls):
            return
        made_with = dict(instance.arguments.keywords) if instance.arguments else {}
        task = self._dags.task(frame, made_with | dict(arguments.keywords))
        for base in filter(_OPERATOR.fullmatch, instance.cls.external_bases):
            if "Base" not in base.rpartition(".")[2] or arguments.get(None, "sql"):
                frame.needs_text(arguments)
                self._run_operator(frame, External(base), task, arguments.more_keywords)

    def unfollowed(self, frame: Frame, callee: Value, arguments: Arguments) -> None:
        """A hook that no rule describes."""
        hook = callee.receiver if type(callee) is Member else None
        if type(hook) is Unknown and hook.origin.startswith("airflow.") and hook.origin.endswith("Hook"):
            _doubt_names(frame, hook.origin, dict(arguments.keywords))

    def _call_named(self, frame: Frame, callee: External, given: Arguments) -> Value | None:
        name = callee.name
        owner, _, last = name.rpartition(".")
        is_ours = name.startswith("airflow.")
        if name.startswith(("airflow.operators.", "airflow.sensors.", "airflow.hooks.")) and name in self._plugins:
            return frame.call(self._plugins[name], given)
        # Another package's operator may have any name.
        has_task_id = given.get(None, "task_id") is not None and (
            imports(frame.module, "airflow") or "Operator" in name
        )
        made = owner if last == "partial" else name
        if _OPERATOR.fullmatch(made) if is_ours else has_task_id and made.rpartition(".")[2][:1].isupper():
            if last == "partial":
                return self._call_on_maker(frame, External(owner), last, given)
            return self._make(frame, callee, given)
        if not is_ours:
            return None
        if last == "DAG":
            return self._dags.declare(frame, given)
        if last == "Param":
            return given.get(0, "default") or RUN_TIME
        if found := _DECORATORS.fullmatch(name):
            role, function = Const(found[2] or found[1]), given.get(0)
            if function is None or type(function) not in (Func, Handle):
                return handle(_DECORATOR, {"role": role, "options": given})
            chosen = arguments_of((), dict(given.keywords))
            return self._decorate(frame, handle(_DECORATOR, {"role": role, "options": chosen}), function)
        return None

    def _decorate(self, frame: Frame, decorator: Handle, function: Value) -> Value:
        role, chosen = literal(decorator.get("role")), decorator.get("options")
        chosen = chosen if type(chosen) is Arguments else arguments_of()
        if type(function) is not Func:
            frame.needs_type(function)
            return function
        if role == "dag":
            self._dags.declare(frame, chosen, function.function.name)
            return function
        options_given = as_map({"task_id": Const(function.function.name), **dict(chosen.keywords)})
        return handle(_MAKER, {"function": function, "role": Const(role), "options": options_given})

    def _call_on_maker(self, frame: Frame, maker: Value, method: str, given: Arguments) -> Value | None:
        fields = dict(maker.fields) if type(maker) is Handle else {"operator": maker}
        if method in ("partial", "override"):
            name = "partial" if method == "partial" else "options"
            return handle(_MAKER, fields | {name: as_map(entries_of(fields.get(name)) | dict(given.keywords))})
        if method not in ("expand", "expand_kwargs"):
            return None
        frame.needs_text(given)
        mapped = _expansions(frame, method, given)
        return union([self._make(frame, handle(_MAKER, fields), each) for each in mapped])

    def _make(self, frame: Frame, maker: Value, given: Arguments) -> Value:
        fields = dict(maker.fields) if type(maker) is Handle else {"operator": maker}
        keywords = entries_of(fields.get("partial")) | dict(given.keywords)
        made, role = fields.get("operator") or fields["function"], literal(fields.get("role"))
        task = self._dags.task(frame, entries_of(fields.get("options")) if role else keywords)
        if role == "task_group":
            return frame.call(
                made, arguments_of(given.positional, keywords, given.more_positional, given.more_keywords)
            )
        frame.needs_text(given)
        for place in (frame, frame.outermost):
            self.world.mark_lines(place.module, place.line, place.line, task.entry)
        if type(made) is External:
            self._run_operator(frame, made, task, given.more_keywords)
            return handle(_TASK)
        if type(made) is Class:
            return self._run_custom(frame, made, task, given)
        result = self._run_function(frame, made, task, given.positional, keywords)
        if role == "bash":
            run_command(frame, task.render(result, files=True))
        elif role == "sql":
            touch_sql(frame, task.render(result, files=True), "airflow.sql")
        return result

    def _run_operator(self, frame: Frame, operator: External, task: Task, hidden: Value | None) -> None:
        given = {name: task.render(value, files=name in _FROM_FILES) for name, value in task.keywords.items()}
        is_described = self._rules.call(frame, operator, arguments_of((), given, None, hidden)) is not None
        dialect = next((each for each in _DIALECTS if operator.name.rpartition(".")[2].lower().startswith(each)), "")
        for statement in (each for name in _SQL for each in _statements(given.get(name))):
            touch_sql(frame, statement, "airflow.sql", dialect=dialect, world=self.world)
        for name in _COMMANDS:
            run_command(frame, given.get(name, NONE), given.get("env"))
        if "cmds" in given or "arguments" in given:
            run_command(frame, Seq((*items_of(given.get("cmds")), *items_of(given.get("arguments")))))
        for function in options(given.get("python_callable", NONE)):
            if function != NONE:
                keywords = entries_of(given.get("op_kwargs"))
                self._run_function(frame, function, task, tuple(items_of(given.get("op_args"))), keywords)
        if not is_described:
            _doubt_names(frame, operator.name, given)
        if not operator.name.startswith("airflow."):
            # Its own package runs it, which `dfg gaps` must list.
            frame.call(External(f"{operator.name}.execute"), arguments_of())

    def _run_custom(self, frame: Frame, cls: Class, task: Task, given: Arguments) -> Value:
        """Makes the operator as Airflow would have it at run time, and runs it."""
        fields = _template_fields(cls.info)
        keywords = {name: task.render(value, files=name in fields) for name, value in task.keywords.items()}
        passed = arguments_of(given.positional, keywords | {"params": task.params}, None, given.more_keywords)
        instance = constructed(cls.info, passed)
        self.world.mark_entry(cls, task.entry)
        constructor = cls.info.member("__init__")
        if type(constructor) is Func:
            frame.call(Func(constructor.function, (), instance, deps=passed.deps), passed)
        else:
            self.initialised_base(frame, instance, passed)
        if type(constructor) is Func and not cls.info.member("execute"):
            self._run_own_sql(frame, instance)
        for method in ("pre_execute", "execute", "poke"):
            if cls.info.member(method):
                frame.call(frame.attribute(instance, method), arguments_of([_context(task)]))
        return instance

    def _run_own_sql(self, frame: Frame, operator: Instance) -> None:
        """A provider's `execute` runs `self.sql`, which a subclass may have set after it was made."""
        if frame.plain_attribute(operator, "sql") is not None:
            for statement in _statements(frame.attribute(operator, "sql")):
                touch_sql(frame, statement, "airflow.sql", world=self.world)

    def _run_function(
        self, frame: Frame, function: Value, task: Task, positional: tuple[Value, ...], keywords: Mapping[str, Value]
    ) -> Value:
        frame.needs_type(function)
        given = {name: task.render(value) for name, value in keywords.items()}
        if type(function) is Func and function.function.nested:
            inner = function.function
            self.world.mark_lines(inner.module, inner.first_line, inner.node.last, task.entry)
        else:
            self.world.mark_entry(function, task.entry)
        context = entries_of(_context(task))
        for parameter in function.function.node.parameters[len(positional) :] if type(function) is Func else ():
            given = {k: v for k, v in context.items() if parameter.kind == "**" or k == parameter.name} | given
        return frame.call(function, arguments_of(map(task.render, positional), given))


def _imports_plugin_class(module: ModuleInfo) -> bool:
    return module.node is not None and any(each.name == "AirflowPlugin" for each in module.node.imports)


def _context(task: Task) -> Value:
    """What a running task may ask for, as far as its definition tells."""
    known = {"params": task.params, "templates_dict": task.templates()}
    return as_map({name: value for name, value in known.items() if entries_of(value)})


def _template_fields(cls: ClassInfo) -> set[str]:
    """Those that the class lists, and those that hold SQL in Airflow's own operators."""
    listed = (literal(each) for ancestor in cls.mro for each in items_of(ancestor.members.get("template_fields")))
    return {*filter(None, listed), *_SQL}


def _statements(value: Value | None) -> list[Value]:
    found = (each.items if type(each) is Seq else (each,) for each in options(value or NONE))
    return [statement for each in found for statement in each if statement != NONE]


def _expansions(frame: Frame, method: str, given: Arguments) -> Iterator[Arguments]:
    """The keywords of each mapped task."""

    def each_item(collection: Value) -> tuple[Value, ...]:
        return collection.items if type(collection) is Seq and collection.items else (frame.element(collection),)

    if method == "expand_kwargs":
        for item in each_item(given.get(0, "kwargs") or RUN_TIME):
            yield arguments_of((), entries_of(item), None, None if entries_of(item) else item)
        return
    names, lists = [name for name, _ in given.keywords], [each_item(value) for _, value in given.keywords]
    picks = list(islice(product(*lists), limits.ALTERNATIVES + 1))
    for pick in picks if len(picks) <= limits.ALTERNATIVES else [tuple(map(union, lists))]:
        yield arguments_of((), dict(zip(names, pick, strict=True)))


def _doubt_names(frame: Frame, dotted: str, given: Mapping[str, Value]) -> None:
    """Whatever an operator or hook with no rule is told to work on stays unproven."""
    reason = f"no rule describes `{dotted.rpartition('.')[2]}`"
    for keyword, value in given.items():
        found = _NAMING.fullmatch(keyword)
        kind = (found and found.lastgroup) or ""
        if kind == "bucket":
            kind = "gcs" if re.search("gcs|google", f"{dotted} {keyword}", re.IGNORECASE) else "s3"
        for name in resource_names(kind, value) if kind or not value.deps else ():
            touch_lead(frame, name.kind, name.name, reason, RESPELLINGS.get(name.kind), strong=True)
