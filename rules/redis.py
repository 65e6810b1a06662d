import redis
import redis.asyncio
from redis.commands.search.index_definition import IndexDefinition
from redis.sentinel import Sentinel

store = redis.Redis.from_url("redis://cache")
take_token = store.register_script("local n = redis.call('GET', KEYS[1]); redis.call('INCR', ARGV[1] .. ':used')")


def keys(user_id, settings):
    # flow: GET redis:user:*
    store.get(f"user:{user_id}")
    # flow: SETEX redis:session:*
    store.setex(f"session:{user_id}", 60, "1")
    # flow: GET redis:motd
    print(store["motd"])
    # flow: SET redis:motd
    store["motd"] = "hello"
    # flow: LOCK reads redis:lock:motd
    # flow: LOCK writes redis:lock:motd
    store.lock("lock:motd")
    # flow: APPEND redis:motd
    store.append("motd", "!")
    # flow: GETRANGE redis:motd
    store.getrange("motd", 0, 4)
    # flow: EXISTS redis:motd
    store.exists("motd")
    # flow: MGET redis:a
    # flow: MGET redis:b
    store.mget(["a", "b"])
    # flow: MSET redis:a
    store.mset({"a": 1})
    # flow: SCAN redis:cart:*
    for key in store.scan_iter("cart:*"):
        # flow: DEL redis:cart:*
        store.delete(key)
    # flow: KEYS redis:lock:*
    store.keys("lock:*")
    # no flow: the method's name alone proves nothing
    settings.get("motd")


def collections():
    with Sentinel([]).master_for("main").pipeline() as pipe:
        # flow: HSET redis:prices
        # flow: EXPIRE redis:prices
        pipe.hset("prices", "a", 1).expire("prices", 60)
        pipe.execute()
    # flow: SCAN redis:prices
    store.hscan_iter("prices")
    # flow: BRPOP redis:jobs
    store.brpop("jobs", timeout=1)
    # flow: RPOPLPUSH reads redis:jobs
    # flow: RPOPLPUSH writes redis:working
    store.rpoplpush("jobs", "working")
    # flow: LMOVE reads redis:working
    # flow: LMOVE writes redis:done
    store.lmove("working", "done")
    # flow: COPY reads redis:done
    # flow: COPY writes redis:backup
    store.copy("done", "backup")
    # flow: SUNIONSTORE reads redis:staff
    # flow: SUNIONSTORE writes redis:everyone
    store.sunionstore("everyone", ["staff"])
    # flow: XREADGROUP redis:events
    store.xreadgroup("billing", "one", {"events": ">"})


def indirectly(unknown):
    # flow: GET redis:doc:1
    store.execute_command("JSON.GET", "doc:1")
    # flow: SET redis:doc:1
    store.execute_command("JSON.SET", "doc:1", "$", "{}")
    # flow: INCR redis:visits
    store.transaction(lambda pipe: pipe.incr("visits"), "visits")
    # flow: HGETALL redis:prices
    unknown.hgetall("prices")


def scripts():
    # flow: EVALSHA reads redis:limit
    # flow: EVALSHA writes redis:tokens:used
    take_token(keys=["limit"], args=["tokens"])
    digest = store.script_load("return redis.call('del', KEYS[1])")
    # flow: EVALSHA writes redis:lock
    store.evalsha(digest, 1, "lock", "owner")


async def channels(client: redis.asyncio.Redis):
    # flow: PUBLISH redis:news
    await client.publish("news", "1")
    # flow: PSUBSCRIBE redis:news.*
    await client.pubsub().psubscribe("news.*")


def results(address, job):
    # flow: INCR reads redis:rate:*
    # flow: INCR writes redis:rate:*
    if store.incr(f"rate:{address}") > 10:
        return False
    # flow: SADD reads redis:seen
    # flow: SADD writes redis:seen
    is_new = store.sadd("seen", job)
    # flow: SADD redis:all
    store.sadd("all", job)
    # flow: SET reads redis:running
    # flow: SET writes redis:running
    return is_new and store.set("running", job, nx=True)


def unknown():
    # flow: CALL reads redis:?
    store.zrotate("leaders")
    # no flow: it moves no data
    store.config_get("maxmemory")


def several_keys():
    # flow: BLMPOP reads redis:urgent
    # flow: BLMPOP reads redis:routine
    store.blmpop(0, 2, "urgent", "routine", direction="LEFT")
    # flow: SINTERCARD reads redis:staff
    store.sintercard(1, ["staff"])
    # flow: LCS reads redis:a
    # flow: LCS reads redis:b
    store.lcs("a", "b")
    # flow: BITOP reads redis:monday
    # flow: BITOP writes redis:week
    store.bitop("OR", "week", "monday")
    # flow: ZRANGESTORE reads redis:scores
    # flow: ZRANGESTORE writes redis:top
    store.zrangestore("top", "scores", 0, 9)
    # flow: SORT reads redis:jobs
    # flow: SORT writes redis:sorted
    store.sort("jobs", store="sorted")
    # flow: FCALL reads redis:stock
    # flow: FCALL writes redis:stock
    store.fcall("take", 1, "stock", "pear")
    # flow: FCALL_RO reads redis:stock
    store.fcall_ro("count", 1, "stock", "pear")
    # flow: TOUCH writes redis:a
    store.touch("a")
    # flow: MIGRATE reads redis:a
    store.migrate("other", 6379, ["a"], 0, 10)
    # flow: CALL reads redis:?
    store.execute_command("GRAPH.QUERY", "people", "MATCH (n) RETURN n")
    # flow: ZRANGE redis:due
    # flow: HGETALL redis:details
    store.pipeline().zrange("due", 0, -1).hgetall("details").execute()


def modules(user):
    # flow: ARRAPPEND writes redis:cart:*
    store.json().arrappend(f"cart:{user}", "$.items", "pear")
    # flow: MGET redis:offer
    store.json().mget(["offer"], "$.title")
    # flow: MSET redis:banner
    store.json().mset([("banner", "$.state", "hidden")])
    # flow: GET redis:offer
    # flow: DEL redis:banner
    store.json().pipeline().get("offer", "$.title").delete("banner", "$.state").execute()
    # flow: ADD writes redis:seen
    store.bf().add("seen", user)
    # flow: RANGE reads redis:load
    store.ts().range("load", "-", "+")
    # flow: SET redis:flags
    # flow: GET redis:flags
    store.bitfield("flags").set("u8", 0, 1).get("u8", 0).execute()
    store.ft("books").create_index([], definition=IndexDefinition(prefix=["book:"]))
    # flow: SEARCH redis:books
    # flow: SEARCH redis:book:*
    store.ft("books").search("sea")


def further_commands(points):
    # flow: EXISTS redis:holiday
    if "holiday" in store:
        # flow: SET redis:waiting
        store.execute_command("ZREM", "waiting", "ann")
    # flow: SORT reads redis:crew
    # flow: SORT reads redis:rank:*
    # flow: SORT reads redis:name:*
    store.sort("crew", by="rank:*", get="name:*")
    # flow: LOCK writes redis:nightly
    redis.lock.Lock(store, "nightly")
    # flow: MERGE writes redis:week
    # flow: MERGE reads redis:monday
    store.cms().merge("week", 1, ["monday"])
    # flow: MADD writes redis:heat:*
    store.ts().madd([(f"heat:{each}", "*", 1) for each in points])
    # flow: ADD writes redis:wind
    store.ts().add("wind", "*", 1)
    # flow: GET redis:wind
    store.ts().get("wind")
    # flow: SUGADD writes redis:words
    store.ft().sugadd("words", "ship")
    # flow: SUGGET reads redis:words
    store.ft().sugget("words", "sh")
    # flow: EXISTS redis:seen
    store.bf().exists("seen", "ann")
