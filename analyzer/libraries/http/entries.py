"""Other ways in from outside: commands, and the handlers that serverless templates name."""

from analyzer.evaluate.domain.values import Arguments, Const, External, Func, Handle, Member, Value, handle, literal
from analyzer.evaluate.library import Access, Frame, Library
from analyzer.flows.entries import Entry
from analyzer.libraries.http.patterns import is_router
from analyzer.libraries.http.routes import serve
from analyzer.libraries.http.urls import ANY_VERB, VERBS, route_path
from analyzer.libraries.http.views import innermost
from analyzer.program.deployment_services import Handler

_GROUP = handle("command.group")
_DECORATOR = "command.decorator"
_PACKAGES = ("click", "rich_click", "asyncclick", "typer")
_GROUPS = frozenset({"typer.Typer", "flask.cli.AppGroup", "flask.cli.FlaskGroup", "click.Group", "click.core.Group"})
_DECORATORS = ("command", "group", "callback")
_FUNCTIONS = frozenset(f"{package}.{name}" for package in _PACKAGES for name in _DECORATORS)


class Commands(Library):
    """click, Typer and Flask's command line."""

    subjects = (*_PACKAGES, *_GROUPS, _DECORATOR, ".cli", *(f".{name}" for name in _DECORATORS))

    def knows(self, package: str) -> bool:
        return package in _PACKAGES

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        return _GROUP if name == "cli" and is_router(receiver) else None

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            if callee.name in _FUNCTIONS or callee.name == "typer.run":
                return self._start(frame, callee.name.rpartition(".")[2], arguments)
            return _GROUP if callee.name in _GROUPS else None
        if type(callee) is Member and callee.name in _DECORATORS and _is_group(callee.receiver):
            return self._start(frame, callee.name, arguments)
        if type(callee) is Handle and callee.kind == _DECORATOR and arguments.positional:
            frame.needs_text(callee)
            return self._mark(frame, arguments.positional[0], literal(callee.get("name")))
        return None

    def _start(self, frame: Frame, method: str, given: Arguments) -> Value:
        first = given.get(0, "name", "function")
        if type(first) is Func:
            return self._mark(frame, first, None)
        return handle(_DECORATOR, {"name": first} if first and method != "callback" else {})

    def _mark(self, frame: Frame, command: Value, name: str | None) -> Value:
        if command.deps:
            # Inside a home-made decorator: the command is the function that it is applied to.
            frame.needs_type(command)
        elif type(function := innermost(command)) is Func:
            self.world.mark_entry(function, Entry("command", name or function.function.name.replace("_", "-")))
        return command


def _is_group(value: Value) -> bool:
    """`@click.group()` leaves its function in place, so that calling it still leads to the function."""
    if type(value) is Member:
        return value.name == "cli"
    return value == _GROUP or type(value) is Func


class Handlers(Library):
    def finish(self) -> None:
        for handler in self.world.deployment.handlers:
            module = self.world.module_at(handler.path)
            found = module and self.world.lookup(module, handler.function)
            if found and type(function := innermost(found)) is Func:
                self._start(handler, function)

    def _start(self, handler: Handler, code: Func) -> None:
        self.world.mark_entry(code, Entry("handler", handler.name))
        module, line = site = code.function.module, code.function.node.line
        for trigger in handler.triggers:
            if trigger.kind != "http":
                access = Access(trigger.kind, Const(trigger.name), "TRIGGER", False, "lambda.trigger")
                self.world.frame(module, line).touch(access)
            elif trigger.name and "+}" not in trigger.name:
                verb = trigger.method.upper() if trigger.method.upper() in VERBS else ANY_VERB
                serve(self.world, site, verb, route_path(trigger.name), code, "lambda.route")
