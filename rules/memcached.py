import bmemcached
import memcache
import pylibmc
from pymemcache.client.base import Client
from pymemcache.client.retrying import RetryingClient

client = RetryingClient(Client("cache:11211", key_prefix="shop:"))


def profiles(user, settings):
    # flow: SET memcached:shop:profile:*
    client.set(f"profile:{user}", "text", expire=60)
    # flow: GET memcached:shop:motto
    client.get("motto")
    # flow: DEL memcached:shop:motto
    client.delete_many(["motto"])
    # no flow: the method's name alone proves nothing
    settings.get("motto")


def prices():
    other = memcache.Client(["cache"])
    # flow: SET memcached:price:pear
    other.set_multi({"pear": 1}, key_prefix="price:")
    # flow: GET memcached:pear
    other.get_multi(["pear"])
    with pylibmc.ClientPool(other, 4).reserve() as pooled:
        # flow: SET reads memcached:hits
        # flow: SET writes memcached:hits
        return pooled.incr("hits")


def counters():
    # flow: SET memcached:pear
    bmemcached.DistributedClient(["cache"]).set_multi(mappings={"pear": 1})
    # flow: SET memcached:hits:pear
    pylibmc.Client(["cache"]).incr_multi(["pear"], key_prefix="hits:")
