from flask_caching import Cache

cache = Cache(config={"CACHE_TYPE": "RedisCache"})


def basket(user_id, items):
    # flow: GET redis:basket:*
    cache.get(f"basket:{user_id}")
    # flow: SET redis:basket:*
    cache.set(f"basket:{user_id}", items, timeout=60)
    # flow: DEL redis:offers
    # flow: DEL redis:prices
    cache.delete_many("offers", "prices")
    # no flow: the method's name alone proves nothing
    items.get("offers")


def claim():
    # flow: SET reads redis:claimed
    # flow: SET writes redis:claimed
    return cache.add("claimed", 1)
