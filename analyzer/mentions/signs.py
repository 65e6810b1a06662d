"""Signs of a missing reader or writer that do not spell the resource's name where code would."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from analyzer.flows.flow import Flow
from analyzer.flows.leads import Access, Lead
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange
from analyzer.mentions.document import Document
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.models import Model
from analyzer.mentions.names import Repository
from analyzer.mentions.resources import account_key

_EVERY_MODEL = re.compile(
    r"\.get_models\(|\.models\.(?:values|items)\(|_class_registry\b|\.mappers\b|\b__subclasses__\("
    r"|\b(?:getmembers|dir|vars)\([\w.]*models\b"
)
_PUBLISHES = re.compile(r"\bsite\.register\(|\badd_view\(|\bcreate_api\(")
_CATCHES_A_DUPLICATE = re.compile(
    r"except\b[^:]{0,200}?(?:Integrity|UniqueViolation|Duplicate|NotUnique)[^:]*:\s*+(?!raise\b)"
)
_OWN_KEY = re.compile(
    r"(?i)\bunique(?:=True|_together|Constraint)|CompositeKey|primary_key=True(?s:.*)primary_key=True"
)
_PROJECT_FILE = re.compile(r"(?:^|/)(?:pyproject\.toml|setup\.py|setup\.cfg|Pipfile)$")
_PLUGIN = re.compile(r"\b(\w+-(?:plugin|contrib|ext)-([\w-]+))")
_FILES_OF_A_PROGRAM = 10
_SENDS_A_TASK = re.compile(r"\.(?:delay|apply_async)\(")
_LOOKS_UP = re.compile(r"\b(?:getattr|globals|eval|import_\w+)\(")
_MODEL_FORM = re.compile(r"model_form(\()\s*(?:\w+\.)*(\w+)")
_PERMISSIONS = re.compile(r"\bpermissions *= *[(\[]\s*[(\[]")
_RENAMES = re.compile(r"""(?:TABLE|table) ["`]?(?:\w+\.)?(\w+)["`]?\s+(?:RENAME TO|rename to) ["`]?(\w+)""")
_HISTORY = re.compile(r"\.history\b")
_DATA_FILE = re.compile(r"(?:.*/)?(?:\d+[_-])?([\w-]+)\.(?:[ct]sv|jsonl?|ndjson|ya?ml)")
_DATA_FOLDER = re.compile(r"data|seed|fixture|import|load|resource", re.IGNORECASE)
_GRANTS = re.compile(r"\bgrant\s+select\s+on(?:\s+table)?\s+([^;]*?)\sto\s", re.IGNORECASE)


def table_signs(
    repository: Repository, missing: Mapping[Resource, Access], flows: Sequence[Flow], models: Sequence[Model]
) -> Iterator[Lead]:
    tables = {name: access for name, access in missing.items() if name.kind == "db"}
    if tables:
        yield from _published_models(repository, [each for each in models if each.resource in tables])
        yield from _permissions(repository, [each for each in models if tables.get(each.resource) == "any"])
        yield from _unmanaged_permissions(repository, [name for name, access in tables.items() if access == "any"])
        yield from _refused_inserts(repository, [flow for flow in flows if tables.get(flow.resource) == "read"])
        yield from _guards(repository, [each for each in models if tables.get(each.resource) == "read"])
        yield from _given_queries(repository, [flow for flow in flows if tables.get(flow.resource) == "write"])
        yield from _form_links(repository, [each for each in models if tables.get(each.resource) == "write"])
        yield from _data_files(repository, [name for name, access in tables.items() if access == "write"])
        yield from _histories(repository, [name for name, access in tables.items() if access != "write"])
        yield from _swaps(repository, tables, [flow for flow in flows if flow.resource in tables and not flow.ran_once])
        yield from _grants(repository, [name for name, access in tables.items() if access != "write"])


def moved_to_packages(
    repository: Repository, missing: Mapping[Resource, Access], schema: Sequence[SchemaChange]
) -> Iterator[Lead]:
    """A feature that became a plug-in leaves its migration behind, and a dependency named after one of its tables."""
    created = [each for each in schema if each.action == "create" and missing.get(each.resource) == "any"]
    mapped = {each.resource for each in created if each.origin != "migration"}
    created = [each for each in created if each.kind == "table" and each.resource not in mapped]
    for document in (
        file.document for file in repository.files if created and _PROJECT_FILE.search(file.document.path)
    ):
        for found in _PLUGIN.finditer(document.text):
            paths = {each.path for each in created if account_key(each.resource) == found[2].replace("-", "_")}
            place, reason = (
                _place(repository, document, found.start()),
                f"its migration's tables may now be those of {found[1]}",
            )
            yield from (Lead(each.resource, "escape", place, reason) for each in created if each.path in paths)


def looked_up_tasks(
    repository: Repository, missing: Mapping[Resource, Access], flows: Sequence[Flow]
) -> Iterator[Lead]:
    """`getattr(module, name).delay()` may send any task, and has no flow since nothing shows the object to be one."""
    unsent = [name for name, access in missing.items() if name.kind == "task" and access == "write"]
    if not unsent:
        return
    sent_at = {flow.location for flow in flows if flow.kind == "task"}
    for file in (each for each in repository.files if each.document.language is PYTHON):
        for found in _SENDS_A_TASK.finditer(file.document.code):
            scope, place = file.outline.scope_at(found.start()), _place(repository, file.document, found.start())
            if scope and place not in sent_at and _LOOKS_UP.search(file.document.code, scope.start, found.start()):
                reason = "this sends a task that is looked up by name"
                yield from (Lead(name, "escape", place, reason, access="write") for name in unsent)


def other_language(repository: Repository, missing: Mapping[Resource, Access]) -> Iterator[Lead]:
    """A program in another language has no flows, and its ORM or its libraries need not spell a table's name."""
    documents = [file.document for file in repository.files] if missing else []
    programs = [each for each in documents if each.language.names_symbols]
    if len(programs) >= max(_FILES_OF_A_PROGRAM, 2 * sum(each.language is PYTHON for each in documents)):
        reason = "its repository's program is in a language that the scan only searches for names"
        place = _place(repository, programs[0], 0)
        yield from (Lead(name, "escape", place, reason, access=missing[name]) for name in missing if name.kind == "db")


def _published_models(repository: Repository, models: Sequence[Model]) -> Iterator[Lead]:
    """A loop that gives every model to an admin site names none. In a Django application, it may take only its own."""
    tables = {(model.resource, model.path) for model in models if model.is_class}
    for document in (file.document for file in repository.files if tables and file.document.language is PYTHON):
        if _PUBLISHES.search(document.text) and (loop := _EVERY_MODEL.search(document.code)):
            folder = document.path.rpartition("/")[0] if "get_app_config" in document.text else ""
            reason = "this may give every model to an admin site or an API"
            place = _place(repository, document, loop.start())
            yield from (Lead(name, "escape", place, reason) for name, path in tables if path.startswith(folder))


def _permissions(repository: Repository, models: Sequence[Model]) -> Iterator[Lead]:
    """A Django model may exist only for its permissions, which would go with it."""
    files = {file.document.path: file for file in repository.files} if models else {}
    for model in (each for each in models if each.is_class):
        file = files[model.path]
        scope = file.outline.scope_at(model.at)
        if scope and (found := _PERMISSIONS.search(file.document.code, scope.header, scope.end)):
            place = _place(repository, file.document, found.start())
            yield Lead(
                model.resource, "escape", place, f"its model {model.name} declares permissions, which go with it"
            )


def _unmanaged_permissions(repository: Repository, tables: Sequence[Resource]) -> Iterator[Lead]:
    """The same for a model with `managed = False`, which is no definition of the table that its migration made."""
    for file in (each for each in repository.files if tables and "managed = False" in each.document.text):
        for found in _PERMISSIONS.finditer(file.document.code):
            options = file.outline.scope_at(found.start())
            model = options.outer.name if options and options.outer else ""
            for name in (each for each in tables if model and each.endswith(f"_{model.lower()}")):
                place = _place(repository, file.document, found.start())
                yield Lead(name, "escape", place, f"its model {model} declares permissions, which go with it")


def _refused_inserts(repository: Repository, flows: Sequence[Flow]) -> Iterator[Lead]:
    """A table that is only written still works as a lock, or keeps a job from running twice, by its unique key."""
    files = {file.document.path: file for file in repository.files} if flows else {}
    for flow in flows:
        file = files.get(flow.path) if flow.repo == repository.name and flow.operation == "INSERT" else None
        scope = file and file.outline.scope_at(file.document.start_of_line(flow.line))
        if file and scope and (found := _CATCHES_A_DUPLICATE.search(file.document.code, scope.start, scope.end)):
            reason = "a refused INSERT tells the code what the table holds"
            place = _place(repository, file.document, found.start())
            yield Lead(flow.resource, "escape", place, reason, flow.details.function, "read")


def _guards(repository: Repository, models: Sequence[Model]) -> Iterator[Lead]:
    """An ORM inserts when it commits, so a duplicate of a model's own unique key may be caught in any function."""
    files = {file.document.path: file for file in repository.files} if models else {}
    catches = any(_CATCHES_A_DUPLICATE.search(each.document.text) for each in files.values())
    for model in (each for each in models if catches and each.is_class):
        file = files[model.path]
        scope = file.outline.scope_at(model.at)
        if scope and (key := _OWN_KEY.search(file.document.code, scope.header, scope.end)):
            reason = "its unique key may be there to refuse a second INSERT, and the code catches such errors"
            yield Lead(model.resource, "escape", _place(repository, file.document, key.start()), reason, access="read")


def _given_queries(repository: Repository, flows: Sequence[Flow]) -> Iterator[Lead]:
    """A query among the options of a class is for a library, such as that of an API, which may add rows to it."""
    for flow in flows:
        if flow.repo == repository.name and flow.by_orm and flow.details.function.endswith(".Meta"):
            reason = "its query is an option of a class, whose library may write through it"
            yield Lead(flow.resource, "escape", flow.location, reason, flow.details.function, "write")


def _form_links(repository: Repository, models: Sequence[Model]) -> Iterator[Lead]:
    """A form that is made from a model has a field for each many-to-many relation, which fills the link table."""
    links = [each for each in models if each.role == "link"]
    files = {file.document.path: file for file in repository.files} if links else {}
    # A backref is known under the place of the relation that declares it.
    links = [each for each in links if files[each.path].document.text.endswith(each.name, 0, each.at)]
    for document in (file.document for file in files.values() if "model_form(" in file.document.text):
        for found in _MODEL_FORM.finditer(document.code):
            options = document.text[found.end() : document.end_of_brackets(found.start(1))]
            for link in links:
                owner = files[link.path].outline.scope_at(link.at)
                is_listed = re.search(rf"""["']{link.name}["']""", options) is not None
                if owner and owner.name == found[2] and (is_listed == ("only" in options)):
                    reason = f"a form of {owner.name} has a field for its relation {link.name}"
                    place = _place(repository, document, found.start())
                    yield Lead(link.resource, "escape", place, reason, access="write")


def _data_files(repository: Repository, tables: Sequence[Resource]) -> Iterator[Lead]:
    """A loader may fill each table from the file of its name."""
    by_word = _by_word(tables)
    for path in (file.document.path for file in repository.files) if tables else ():
        found = _DATA_FILE.fullmatch(path)
        if found and (path.endswith("sv") or _DATA_FOLDER.search(path.rpartition("/")[0])):
            for name in by_word.get(found[1].lower().replace("-", "_"), ()):
                place = Location(repository.name, path, 1)
                yield Lead(name, "mention", place, "a file of data is named after it", access="write")


def _histories(repository: Repository, tables: Sequence[Resource]) -> Iterator[Lead]:
    """`plan.history` in a template reads `shop_historicalplan`, which no class in the source maps."""
    by_model = {name.rpartition("_historical")[2]: name for name in tables if "_historical" in name}
    for document in (file.document for file in repository.files if by_model):
        for found in _HISTORY.finditer(document.text) if document.language.family == "template" else ():
            owner = document.chain_before(found.start())[-1:]
            if owner and (name := by_model.get(owner[0].lower().replace("_", ""))):
                place = _place(repository, document, found.start())
                yield Lead(name, "mention", place, "a template follows its model's history", access="read")


def _swaps(repository: Repository, tables: Mapping[Resource, Access], flows: Sequence[Flow]) -> Iterator[Lead]:
    """Rows that are written to a spare table are read under the name that it is then given."""
    by_word = _by_word(sorted({flow.resource for flow in flows}))
    for document in (file.document for file in repository.files if by_word and file.document.language is PYTHON):
        for found in _RENAMES.finditer(document.text):
            for word, access in zip(found.groups(), ("read", "write"), strict=True):
                for name in by_word.get(word.lower(), ()):
                    if tables[name] == access and not document.is_comment(found.start()):
                        place = _place(repository, document, found.start())
                        yield Lead(name, "mention", place, "a rename moves rows to or from it", access=tables[name])


def _grants(repository: Repository, tables: Sequence[Resource]) -> Iterator[Lead]:
    """A role that may only read a table is there for a reader."""
    by_word = _by_word(tables)
    for document in (file.document for file in repository.files if tables and file.document.language.family == "sql"):
        for found in _GRANTS.finditer(document.text):
            words = re.findall(r"(\w+)\W*(?:,|\Z)", found[1].lower())
            for name in (name for word in words for name in by_word.get(word, ())):
                if not document.is_comment(found.start()):
                    place = _place(repository, document, found.start())
                    yield Lead(name, "mention", place, "a role is allowed to read it, and no more", access="read")


def _by_word(tables: Sequence[Resource]) -> dict[str, list[Resource]]:
    found = defaultdict(list)
    for name in tables:
        found[account_key(name)].append(name)
    return found


def _place(repository: Repository, document: Document, at: int) -> Location:
    return Location(repository.name, document.path, document.line_at(at))
