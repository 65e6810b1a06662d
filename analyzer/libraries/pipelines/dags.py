"""Airflow's DAGs, and what each gives its tasks: an entry, default arguments and a context for templates."""

import re
from collections import defaultdict
from collections.abc import Mapping

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import (
    Arguments,
    Const,
    Handle,
    Instance,
    Map,
    Seq,
    Text,
    Value,
    as_map,
    each_option,
    handle,
    literal,
    mapping,
    sequence,
)
from analyzer.evaluate.library import Frame
from analyzer.flows.entries import Entry
from analyzer.libraries.declared.rendering import rendered
from analyzer.libraries.pipelines.files import text_of_file
from analyzer.libraries.pipelines.jobs import JobInputs
from analyzer.libraries.pipelines.schedules import schedule_of
from analyzer.libraries.pipelines.values import entries_of, items_of, printed

DAG = "airflow.dag"
_KEPT = ("default_args", "params", "template_searchpath", "user_defined_macros")
_TAG = re.compile(r"\{[{%]")
_VARIABLE = re.compile(r"\bvar\.value\.(\w+)")
_ENTRY_OF_VARIABLE = re.compile(r"\bvar\.json\.(\w+(?:\.\w+)*+)(?![(\[])")
_VARIABLE_BY_KEY = re.compile(r"""\bvar\.value(?:\.get\(\s*['"](\w+)['"]\s*\)|\[['"](\w+)['"]\])""")
_INCLUDE = re.compile(r"""\{%-?\s*include\s+['"]([^'"]+)['"]\s*-?%\}""")
_IMPORT = re.compile(r"""\{%-?\s*(?:from|import)\s+['"](?P<file>[^'"]+)['"](?:\s+as\s+(?P<alias>\w+))?[^%]*%\}""")
_TEMPLATE_FILE = re.compile(r"[^\n]*\.(?:sql|hql|bql|sh|bash)")
_NOT_DAG = handle(DAG)


class Dags:
    def __init__(self, inputs: JobInputs) -> None:
        self._inputs = inputs
        self._declared: dict[ModuleInfo, dict[int, Handle]] = defaultdict(dict)

    def declare(self, frame: Frame, given: Arguments, default_id: str = "") -> Handle:
        fields = {name: value for name in _KEPT if (value := given.get(None, name))}
        fields["id"] = given.get(0, "dag_id") or Const(default_id)
        fields["schedule"] = Const(schedule_of(given.get(None, "schedule", "schedule_interval", "timetable")))
        frame.needs_text(fields["id"])
        dag = self._declared[frame.module][frame.line] = handle(DAG, fields)
        return dag

    def around(self, frame: Frame, given: Mapping[str, Value]) -> Handle:
        """The DAG that a task names, or else the last one declared above it, or above the call that makes it."""
        named = given.get("dag")
        if type(named) is Handle and named.kind == DAG:
            return named
        for each in (frame, frame.outermost):
            declared = self._declared.get(each.module, {})
            if declared:
                return declared[max((line for line in declared if line <= each.line), default=min(declared))]
            frame.depends_on_caller()
        return _NOT_DAG

    def task(self, frame: Frame, given: Mapping[str, Value]) -> "Task":
        return Task(frame, self.around(frame, given), given, self._inputs)


class Task:
    """One task, with the keywords that make it."""

    def __init__(self, frame: Frame, dag: Handle, given: Mapping[str, Value], inputs: JobInputs) -> None:
        self._frame = frame
        self._dag = dag
        self._inputs = inputs
        defaults = entries_of(dag.get("default_args"))
        self.keywords = defaults | dict(given)
        layers = (dag.get("params"), defaults.get("params"), given.get("params"))
        self.params = as_map({name: value for layer in layers for name, value in entries_of(layer).items()})

    @property
    def entry(self) -> Entry:
        name = ".".join(filter(None, (printed(self._dag.get("id")), printed(self.keywords.get("task_id")) or "*")))
        return Entry("airflow", name, printed(self._dag.get("schedule")))

    def templates(self) -> Value:
        """A Python task's `templates_dict`. With `templates_exts`, a value may name a file."""
        given = entries_of(self.keywords.get("templates_dict"))
        return as_map(
            {name: self.render(each, files="templates_exts" in self.keywords) for name, each in given.items()}
        )

    def render(self, value: Value, *, files: bool = False) -> Value:
        """As Airflow renders a template field. With `files`, a name that ends in `.sql` stands for that file."""

        def one(each: Value) -> Value:
            if type(each) is Seq:
                return sequence([self.render(item, files=files) for item in each.items], each.exact)
            if type(each) is Map:
                entries = ((key, self.render(item, files=key == Const("query"))) for key, item in each.entries)
                return mapping(entries, each.exact)
            if type(each) is not Const and type(each) is not Text:
                return each
            text = "\n".join(map(pattern, spellings(each)))
            if files and _TEMPLATE_FILE.fullmatch(text) and len(text.split()) == 1:
                return self.render(self._file(each))
            return self._filled(each, text) if _TAG.search(text) else each

        return each_option(value, one)

    def _file(self, name: Value) -> Value:
        folders = [printed(folder) for folder in items_of(self._dag.get("template_searchpath"))]
        return text_of_file(self._frame, name, folders, self._inputs.world.rendered_files)

    def _filled(self, template: Value, text: str) -> Value:
        if type(template) is Const:
            text = _INCLUDE.sub(lambda found: literal(self._file(Const(found[1]))) or found[0], str(template.value))
            for found in list(_IMPORT.finditer(text)):
                # The macros' definitions take the place of the import.
                text = text.replace(found[0], literal(self._file(Const(found["file"]))) or found[0])
                text = re.sub(rf"(?<![\w.]){found['alias']}\.(?=\w+\()", "", text) if found["alias"] else text
            text = _VARIABLE_BY_KEY.sub(r"var.value.\1\2", text)
            template = Const(text)
        variables = {name: self._inputs.airflow_variable(self._frame.module, name) for name in _VARIABLE.findall(text)}
        entries = self._entries([found.split(".") for found in _ENTRY_OF_VARIABLE.findall(text)], 0)
        context = {"params": self._with_attributes(text), "var": as_map({"value": as_map(variables), "json": entries})}
        return rendered(template, as_map(entries_of(self._dag.get("user_defined_macros")) | context))

    def _with_attributes(self, text: str) -> Value:
        """The parameters, with each object among them as the attributes that a template reads."""
        params = entries_of(self.params)
        for name in [name for name, value in params.items() if type(value) is Instance]:
            read = re.findall(rf"\bparams\.{re.escape(name)}\.(\w+)", text)
            params[name] = as_map({each: self._frame.attribute(params[name], each) for each in read})
        return as_map(params)

    def _entries(self, paths: list[list[str]], depth: int) -> Value:
        """The part of `var.json` that a template reads. Each entry is a setting with a dotted name."""
        if depth and any(len(path) == depth for path in paths):
            return self._inputs.airflow_variable(self._frame.module, ".".join(paths[0][:depth]))
        keys = dict.fromkeys(path[depth] for path in paths)
        return as_map({key: self._entries([path for path in paths if path[depth] == key], depth + 1) for key in keys})
