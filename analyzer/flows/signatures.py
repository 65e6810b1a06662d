"""What a task takes and what a sender passes, as a flow's details spell them, and whether the two fit."""

from typing import Self

from msgspec import Struct

_WRAPPED = "wrapped "
_POSITIONAL, _MORE, _KEYWORDS_ONLY, _MORE_KEYWORDS = "_", "*args", "*", "**kwargs"


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.partition("(")[2].removesuffix(")").split(",") if item.strip()]


class Call(Struct, frozen=True):
    """The arguments that a sender passes: `task(_, _, reason=)`. With `*args` or `**kwargs`, there may be more."""

    count: int
    keywords: tuple[str, ...]
    more: bool
    more_keywords: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        items = _items(text)
        keywords = tuple(item.removesuffix("=") for item in items if item.endswith("="))
        return cls(items.count(_POSITIONAL), keywords, _MORE in items, _MORE_KEYWORDS in items)

    def __str__(self) -> str:
        positional = [_POSITIONAL] * self.count + [_MORE] * self.more
        keywords = [f"{name}=" for name in self.keywords] + [_MORE_KEYWORDS] * self.more_keywords
        return f"task({', '.join([*positional, *keywords])})"


class Signature(Struct, frozen=True):
    """The parameters that senders fill: `task(user_id, reason=, *, force=)`. An `=` marks an optional one."""

    positional: tuple[str, ...]
    keyword_only: tuple[str, ...]
    optional: frozenset[str]
    more: bool
    more_keywords: bool
    is_wrapped: bool = False
    """The function has another decorator, which may supply or take away arguments."""

    @classmethod
    def parse(cls, text: str) -> Self:
        items = _items(text)
        star = next((at for at, item in enumerate(items) if item.startswith("*")), len(items))
        positional, keyword_only = (
            tuple(item.removesuffix("=") for item in part if not item.startswith("*"))
            for part in (items[:star], items[star:])
        )
        optional = frozenset(item.removesuffix("=") for item in items if item.endswith("="))
        return cls(
            positional, keyword_only, optional, _MORE in items, _MORE_KEYWORDS in items, text.startswith(_WRAPPED)
        )

    def __str__(self) -> str:
        positional, keyword_only = (
            [name + "=" * (name in self.optional) for name in names] for names in (self.positional, self.keyword_only)
        )
        star = [_MORE] if self.more else [_KEYWORDS_ONLY] * bool(keyword_only)
        items = [*positional, *star, *keyword_only, *[_MORE_KEYWORDS] * self.more_keywords]
        return f"{_WRAPPED * self.is_wrapped}task({', '.join(items)})"

    def refusal(self, call: Call) -> str:
        """Why Python would refuse the call; empty if it might not."""
        if call.count > len(self.positional) and not self.more:
            return f"it takes at most {len(self.positional)} by position, and is passed {call.count}"
        filled, names = self.positional[: call.count], self.names
        for name in call.keywords:
            if name in filled:
                return f"`{name}` is passed both by position and by name"
            if name not in names and not self.more_keywords:
                return f"it has no parameter `{name}`"
        supplied = {*(self.positional if call.more else filled), *call.keywords, *self.optional}
        missing = [name for name in names if name not in supplied]
        return f"`{missing[0]}` is not passed" if missing and not call.more_keywords else ""

    def refusal_after(self, former: "Signature", call: Call) -> str:
        """Why it refuses a call with untold arguments, whichever of them made that call fit the `former` signature."""
        counts = range(call.count, max(len(former.positional), len(self.positional)) + 1) if call.more else [call.count]
        reasons = []
        for count in counts:
            filled = {*former.positional[:count], *self.positional[:count], *call.keywords}
            shared = [
                name
                for name in self.names
                if call.more_keywords and name not in filled and (former.more_keywords or name in former.names)
            ]
            whole = Call(count, (*call.keywords, *shared), more=False, more_keywords=False)
            if not former.refusal(whole):
                reasons.append(self.refusal(whole))
        return reasons[0] if reasons and all(reasons) else ""

    @property
    def names(self) -> tuple[str, ...]:
        return *self.positional, *self.keyword_only
