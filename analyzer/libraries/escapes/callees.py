"""Which calls of unknown code are worth a doubt, and what they are given."""

import re
from functools import lru_cache

from analyzer.evaluate.domain.values import Arguments, External, Func, Member, Param, Seq, Union, Unknown, Value

# Logging, tests, types, signals and the methods of containers only look at what they are given, or keep it.
_ONLY_LOOKS = re.compile(
    r"(?:log|assert|print|is_|isinstance|issubclass|get_type_|cast)\w*|debug|info|warn(?:ing)?|error|exception|critical|"
    r"s?echo|format|mark_safe|\w*memoize\w*|capture_\w+|set_(?:tag|attribute|context|extra)|bind_contextvars|"
    r"listens?(?:_for)?|receiver|(?:dis)?connect|inspect|\w*(?:Error|Exception|Warning)|"
    r"append|extend|setdefault|index|pop|remove|discard|(?:start|end)swith|__(?!init__|call__)\w+__|"
    r"(?:create|drop)_(?:tables|all)|Depends|Annotated|TypeAdapter|Field|Mock|MagicMock|\w*(?:ForeignKey|OneToOne|ManyToMany)\w*"
)
_ONLY_NAMES = frozenset({"sender", "response_model", "spec", "exc_info", "extra"})


def callee_name(callee: Value) -> str:
    """What a reason calls it; empty if it does nothing with data."""
    if type(callee) is Func:
        return f"`{callee.function.name}`, which a limit kept the scan from following"
    if type(callee) is Member and callee.name == "__init__":
        return "a base class that was not scanned"
    name = callee.name if isinstance(callee, (External, Member, Param)) else ""
    if type(callee) is Unknown:
        name = callee.origin
    if _only_looks(name):
        return ""
    return f"`{name}`, which was not followed" if name else "code that was not followed"


@lru_cache(maxsize=4096)
def _only_looks(name: str) -> bool:
    return name.startswith("typing_extensions.") or _ONLY_LOOKS.fullmatch(name.rpartition(".")[2]) is not None


def passed(arguments: Arguments) -> list[Value]:
    """Each argument, and each item of a list among them."""
    found: list[Value] = []
    named = [each for name, each in arguments.keywords if name not in _ONLY_NAMES] if arguments.keywords else ()
    for value in (*arguments.positional, *named):
        for option in value.options if type(value) is Union else (value,):
            found += option.items if type(option) is Seq else (option,)
    return found
