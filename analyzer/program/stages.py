"""How near production a file, class or section is, told from its name."""

import re
from enum import IntEnum
from functools import lru_cache


class Stage(IntEnum):
    PRODUCTION = 0
    ANY = 1
    STAGING = 2
    DEVELOPMENT = 3
    LOCAL = 4
    TEST = 5
    """Its values never count."""


_WORDS = {
    Stage.PRODUCTION: "production prod prd live",
    Stage.STAGING: "staging stage stg preprod preview sandbox demo qa uat",
    Stage.DEVELOPMENT: "development develop devel dev debug",
    Stage.LOCAL: "local localstack override",
    Stage.TEST: "test tests testing pytest unittest unittests e2e ci conftest testdata fixtures",
}
_STAGES = {word: stage for stage, words in _WORDS.items() for word in words.split()}
_WORD = re.compile(r"e2e|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@lru_cache(maxsize=4096)
def stage_of(name: str) -> Stage:
    """`ProdConfig`, `settings/dev.py`, `compose.test.yml`. Of several stages, the furthest from production."""
    return max(_stages_in(name), default=Stage.ANY)


def _stages_in(name: str) -> list[Stage]:
    return [_STAGES[word] for word in map(str.lower, _WORD.findall(name)) if word in _STAGES]


def is_stage(word: str) -> bool:
    return word.lower() in _STAGES
