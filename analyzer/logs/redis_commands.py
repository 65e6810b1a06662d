"""Which arguments of a Redis command are keys, and whether it reads or writes them.

Taking from a list, set or stream reads it. Needs only the standard library, so the tracer can use it too.
"""

from collections.abc import Callable, Sequence

Keys = Callable[[Sequence[str]], Sequence[str]]
"""Picks keys from the arguments that follow the command's name."""

SCRIPTS = frozenset({"EVAL", "EVALSHA", "FCALL"})
"""These say which keys they touch but not how; they count as writes where the commands inside cannot be seen."""


def _at(start: int, stop: int | None = None, step: int = 1) -> Keys:
    return lambda arguments: arguments[start:stop:step]


def _counted(position: int) -> Keys:
    """The keys that follow their own number."""

    def keys(arguments: Sequence[str]) -> Sequence[str]:
        number = arguments[position] if position < len(arguments) else ""
        count = int(number) if number.isdecimal() and len(number) < 10 else 1
        return arguments[position + 1 : position + 1 + count]

    return keys


def _following(arguments: Sequence[str], *words: str) -> Sequence[str]:
    return next((arguments[index + 1 :] for index, word in enumerate(arguments) if word.upper() in words), ())


def _streams(arguments: Sequence[str]) -> Sequence[str]:
    keys_then_ids = _following(arguments, "STREAMS")
    return keys_then_ids[: len(keys_then_ids) // 2]


def _stored(arguments: Sequence[str]) -> Sequence[str]:
    return _following(arguments[1:], "STORE", "STOREDIST")[:1]


def _imported(arguments: Sequence[str]) -> Sequence[str]:
    return _following(arguments[:2], "SET")


def _counted_pairs(arguments: Sequence[str]) -> Sequence[str]:
    return arguments[1::2][: len(_counted(0)(arguments))]


def _migrated(arguments: Sequence[str]) -> Sequence[str]:
    return _following(arguments[5:], "KEYS") or arguments[2:3]


def _matched(arguments: Sequence[str]) -> Sequence[str]:
    return _following(arguments, "MATCH")[:1]


def _first_if_get(arguments: Sequence[str]) -> Sequence[str]:
    return arguments[:1] if any(option.upper() == "GET" for option in arguments[2:]) else ()


_NONE, _FIRST, _SECOND, _ALL = _at(0, 0), _at(0, 1), _at(1, 2), _at(0)

_READS_AND_WRITES: list[tuple[Keys, Keys, str]] = [
    (
        _FIRST,
        _NONE,
        """GET GETEX GETDEL GETRANGE SUBSTR STRLEN GETBIT BITCOUNT BITPOS BITFIELD_RO TYPE TTL PTTL EXPIRETIME
        PEXPIRETIME DUMP KEYS SORT_RO HGET HMGET HGETALL HGETEX HGETDEL HKEYS HVALS HLEN HEXISTS HSTRLEN HSCAN
        HRANDFIELD HTTL HPTTL HEXPIRETIME HPEXPIRETIME LINDEX LLEN LPOS LRANGE LPOP RPOP SCARD SISMEMBER SMISMEMBER
        SMEMBERS SRANDMEMBER SSCAN SPOP ZCARD ZCOUNT ZLEXCOUNT ZRANGE ZRANGEBYLEX ZRANGEBYSCORE ZREVRANGE
        ZREVRANGEBYLEX ZREVRANGEBYSCORE ZRANK ZREVRANK ZSCORE ZMSCORE ZRANDMEMBER ZSCAN ZPOPMIN ZPOPMAX XLEN XRANGE
        XREVRANGE XPENDING XCLAIM XAUTOCLAIM GEODIST GEOHASH GEOPOS GEOSEARCH GEORADIUS_RO GEORADIUSBYMEMBER_RO
        JSON.GET JSON.TYPE JSON.STRLEN JSON.ARRLEN JSON.ARRINDEX JSON.ARRPOP JSON.OBJKEYS JSON.OBJLEN BF.EXISTS
        BF.MEXISTS TS.GET TS.RANGE TS.REVRANGE TS.READ DIGEST BITRANGEINTARRAY STTL SPTTL SEXPIRETIME SPEXPIRETIME
        ARCOUNT ARGET ARGETRANGE ARGREP ARINFO ARLASTITEMS ARLEN ARMGET ARNEXT AROP ARSCAN JSON.RESP BF.CARD BF.SCANDUMP
        CF.EXISTS CF.MEXISTS CF.COUNT CF.SCANDUMP CMS.QUERY TOPK.QUERY TOPK.COUNT TOPK.LIST TDIGEST.MIN TDIGEST.MAX
        TDIGEST.QUANTILE TDIGEST.CDF TDIGEST.RANK TDIGEST.REVRANK TDIGEST.BYRANK TDIGEST.BYREVRANK TDIGEST.TRIMMED_MEAN
        VSIM VDIM VCARD VEMB VLINKS VGETATTR VRANDMEMBER VRANGE FT.SEARCH FT.AGGREGATE FT.HYBRID FT.TAGVALS""",
    ),
    (
        _NONE,
        _FIRST,
        """SETNX SETEX PSETEX SETRANGE SETBIT APPEND INCR INCRBY INCRBYFLOAT DECR DECRBY EXPIRE PEXPIRE
        EXPIREAT PEXPIREAT PERSIST RESTORE MOVE HSET HSETNX HSETEX HMSET HDEL HINCRBY HINCRBYFLOAT HEXPIRE HPEXPIRE
        HEXPIREAT HPEXPIREAT HPERSIST LPUSH RPUSH LPUSHX RPUSHX LINSERT LSET LREM LTRIM SADD SREM ZADD ZINCRBY ZREM
        ZREMRANGEBYLEX ZREMRANGEBYRANK ZREMRANGEBYSCORE XADD XDEL XTRIM XSETID PFADD GEOADD PUBLISH SPUBLISH JSON.SET
        JSON.DEL JSON.FORGET JSON.CLEAR JSON.MERGE JSON.TOGGLE JSON.NUMINCRBY JSON.STRAPPEND JSON.ARRAPPEND
        JSON.ARRINSERT JSON.ARRTRIM BF.ADD BF.MADD BF.INSERT TS.ADD TS.INCRBY TS.DECRBY TS.DEL DELEX INCREX SADDEX
        SEXPIRE SEXPIREAT SPEXPIRE SPEXPIREAT SPERSIST XACKDEL XDELEX ARDEL ARDELRANGE ARINSERT ARMSET ARRING ARSEEK
        ARSET JSON.NUMMULTBY BF.LOADCHUNK CF.ADD CF.ADDNX CF.INSERT CF.INSERTNX CF.DEL CF.LOADCHUNK CMS.INCRBY TOPK.ADD
        TOPK.INCRBY TDIGEST.ADD TDIGEST.RESET VADD VREM VSETATTR""",
    ),
    (_ALL, _NONE, "MGET EXISTS SDIFF SINTER SUNION PFCOUNT SUBSCRIBE PSUBSCRIBE SSUBSCRIBE"),
    (_NONE, _ALL, "DEL UNLINK TOUCH"),
    (_first_if_get, _FIRST, "SET"),
    (_FIRST, _FIRST, "BITFIELD"),
    (_SECOND, _NONE, "XINFO"),
    (_NONE, _imported, "HIMPORT"),
    (_NONE, _counted_pairs, "MSETEX"),
    (_migrated, _NONE, "MIGRATE"),
    (_FIRST, _FIRST, "GETSET"),
    (_NONE, _at(0, None, 2), "MSET MSETNX"),
    (_NONE, _at(0, None, 3), "JSON.MSET TS.MADD"),
    (_at(0, -1), _NONE, "BLPOP BRPOP BZPOPMIN BZPOPMAX JSON.MGET"),
    (_at(0, 2), _NONE, "LCS"),
    (_FIRST, _SECOND, "RPOPLPUSH BRPOPLPUSH LMOVE BLMOVE SMOVE COPY RENAME RENAMENX"),
    (_FIRST, _SECOND, "LMOVEM BLMOVEM ZMOVE BZMOVE ZMOVEMEMBER"),
    (_SECOND, _FIRST, "ZRANGESTORE GEOSEARCHSTORE"),
    (_at(1), _FIRST, "SDIFFSTORE SINTERSTORE SUNIONSTORE PFMERGE"),
    (_at(2), _SECOND, "BITOP"),
    (_counted(0), _NONE, "ZDIFF ZINTER ZUNION ZINTERCARD SINTERCARD SDIFFCARD SUNIONCARD LMPOP ZMPOP"),
    (_counted(1), _NONE, "BLMPOP BZMPOP EVAL_RO EVALSHA_RO FCALL_RO"),
    (_counted(1), _FIRST, "ZDIFFSTORE ZINTERSTORE ZUNIONSTORE"),
    (_NONE, _counted(1), " ".join(SCRIPTS)),
    (_streams, _NONE, "XREAD XREADGROUP"),
    (_FIRST, _stored, "SORT GEORADIUS GEORADIUSBYMEMBER"),
    (_matched, _NONE, "SCAN"),
]
COMMANDS = {name: (reads, writes) for reads, writes, names in _READS_AND_WRITES for name in names.split()}


def key_accesses(command: str, arguments: Sequence[str]) -> list[tuple[str, bool]]:
    """Each key that an upper-case command touches, and whether it writes it. Other commands touch none."""
    reads, writes = COMMANDS.get(command, (_NONE, _NONE))
    return [(key, False) for key in reads(arguments)] + [(key, True) for key in writes(arguments)]
