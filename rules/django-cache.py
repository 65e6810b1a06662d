from django.core.cache import cache, caches


def remember(user_id, memo):
    # flow: GET redis:profile:*
    cache.get(f"profile:{user_id}")
    # flow: SET redis:a
    # flow: SET redis:b
    caches["pages"].set_many({"a": 1, "b": 2})
    # flow: GET redis:plans
    # flow: SET redis:plans
    cache.get_or_set("plans", list)
    # flow: SCAN redis:profile:*
    cache.keys("profile:*")
    # flow: DEL redis:plans
    cache.delete("plans")
    # no flow: the method's name alone proves nothing
    memo.get("plans")


def claim():
    # flow: SET reads redis:claimed
    # flow: SET writes redis:claimed
    return cache.add("claimed", 1)
