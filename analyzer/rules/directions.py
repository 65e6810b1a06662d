"""Which operations say by their word alone whether they read or write. Examples are checked against this."""

from typing import Literal

from analyzer.flows.resource import Resource

Direction = Literal["reads", "writes"]

# Left out are the words that libraries use either way: COPY, LOAD, RUN, TRIGGER, POST and the like.
_WORDS: dict[Direction, str] = {
    "reads": """
        READ SELECT GET HEAD LIST FIND FETCH QUERY SCAN SEARCH COUNT EXISTS DOWNLOAD
        CONSUME RECEIVE SUBSCRIBE LISTEN POLL PULL POP DEQUEUE
        MGET HGET HMGET HGETALL GETRANGE KEYS LRANGE SMEMBERS ZRANGE LPOP RPOP BLPOP BRPOP PSUBSCRIBE XREAD XREADGROUP
    """,
    "writes": """
        WRITE INSERT UPDATE UPSERT MERGE REPLACE DELETE REMOVE TRUNCATE PURGE PUT SET SAVE STORE APPEND UPLOAD
        SEND PUBLISH PRODUCE EMIT PUSH ENQUEUE
        DEL MSET SETEX SETNX HSET HDEL INCR DECR EXPIRE LPUSH RPUSH SADD SREM ZADD ZREM XADD
    """,
}
_DIRECTIONS = {word: direction for direction, words in _WORDS.items() for word in words.split()}
_OF_ONE_KIND: dict[tuple[str, str], Direction] = {
    ("POST", "http"): "writes",
    ("PATCH", "http"): "writes",
    ("INDEX", "es"): "writes",
    ("BULK", "es"): "writes",
}


def implied_direction(operation: str, resource: str) -> Direction | None:
    """`SEND` writes and `GET` reads; None for a word such as `COPY`."""
    return _DIRECTIONS.get(operation) or _OF_ONE_KIND.get((operation, Resource(resource).kind))
