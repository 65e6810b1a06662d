"""Tells ordinary words from people's names and from random letters."""

import re
from functools import cache, lru_cache
from itertools import pairwise, product
from string import ascii_lowercase

_COMMON = 300
"""The least frequency, in the dictionary's count, of a word that may be half of a compound."""
_POPULAR_PASSWORDS = 1000
"""The commonest passwords are mostly first names and nicknames."""
_LONGEST = 40
_BRITISH = re.compile(r"(?<=...)(?:is(?=ation|e[ds]?$|ing)|our(?=s?$|ite))")
_PREFIXES = ("un", "re", "de", "pre", "sub", "auto", "multi")

# What programs call things. Most are in no dictionary; the others are also somebody's name.
_JARGON = """
    acl action addr admin ajax alloc alpha am amqp analytics and android api apk app apple args as async at atom attr au
    auth authn authz avg aws azure backend backoff bank best beta bid bill bio black blank blob block blog blue board
    bond booth border bot box branch brand bridge by ca carrier case cash cdn celery centre cfg cgi chance changelog
    chat checkbox classic cli click cloud cms computer conf config contrib cook cookie cost count court cpu creative
    crm cron cross csrf css csv ctx datastore day db de debug dedup dedupe def del demo dest dev diff digital dir dist
    django dlq dns do doc doctor docx driver dst en engineer enqueue enter env eot es etag etc etl eu eur exp explorer
    express facebook fail faq fastapi favicon field fifo fire flash flask flood for fr free friday frontend ftp
    fulfillment fx gate gateway gbp gcp gcs gdpr geo geocode geoip gif git github gitlab glass go google gql grant
    graphiql graphql green gross grpc gz gzip hall hash healthz heatmap hello hmac hold holder holiday hook hostname
    house href htm html http https ical ico ics id idempotency idx if iframe img in inbox info init instagram int
    internet ios ip is it ja jpeg jpg js json jsonl jwks jwt kafka key ko kpi kv kyc lane lang lat ldap lead lib link
    linkedin livez lng localhost long lookup lru machine mailgun manual mark marketing master matrix max md me
    memcache merchant messenger meta metadata mfa middleware min minor misc ml mobile mock monday money msg multi
    music mutex my mysql namespace nav network new nl no nonce null num number oauth of off oidc ok okta on onboarding
    openapi openid ops or org otf otp out outbox page param park pass paypal pdf perm pg php pid pk pl player pm png
    pool pos post postgres power pref prev price proc prod pt pubsub py qa qr qty random rate rbac re read readyz
    redis redoc ref regex render repo req res rl roadmap root rpc rss ru rule run runtime sale saml sample school scim
    sdk seal secret seller semaphore sendgrid sendmail sentry seo seq serializer server service sess sha shadow sheet
    shell shopify sidekiq simple sitemap sku slack slug sms smtp sns software spike spot spring sql sqs src sse ssl
    sso stack stamp star stat stats stock store street stripe strong summer sunday super svc svg sync sys target
    teacher tech testing ticket timestamp timezone tmp to todo toml tooltip totp trans travel trigger tsv ttf ttl tv
    twilio twitter tx txn txt ui uid uk unsub up upsert uri url us usd usr utc util uuid validator var vat video
    viewport vision wage wall ward wasm webauthn webp week welcome whatsapp white wiki window winner winter woff wp ws
    www xlsx xml yaml yml zh zset io hls pypi zendesk
"""

# Of those, the ones that many people are called.
_PEOPLE = """
    bill black blue bond booth brand carrier cash chance cook court cross flood glass green
    gross hall holder holiday house lane long mark max park price seal spike spring star street strong summer wall ward
    white winter
"""

# Words that follow `users/` or `token:` in names that are fixed.
_ROUTINE = """
    accept access account action activate active activity add address alert all archive authorize autocomplete
    available avatar badge balance ban basket batch billing blacklist blocklist bookmark bulk by cache callback cancel
    card cart challenge change check claim cleanup clear close code comment complete confirm connect consent contact
    counter create credential credit current daily dashboard data deactivate decline default delete detail device
    directory disable disconnect done download edit email enable entry error event exchange exists expire expiry
    export extend failure favorite feature feed file filter find flag follow follower forgot form friend generate get
    group guest health history home image impersonate import inactive index internal introspect invitation invite
    invoice issue item job join last latest leaderboard level like limit list lock log login logout member membership
    merge message metric monthly name nearby new note obtain offline online open order overview password permission
    phone photo picture ping plan policy presence preview privacy private profile public query queue quota rate recent
    recover recovery refresh register remove renew report request resend reset restore review revoke role rotate save
    schema scope score search security self send session set setup sign signin signout signup staff start state status
    store submit subscribe success summary suspend switch tag task team test token top total type unlock unread
    unsubscribe update upload usage user username validate verify version view wallet web webhook weekly whitelist
    whoami wishlist two factor mail make sent
"""
# A row for each letter from a to z, with a digit for each letter that may follow it: how rare that pair is in the words
# of English and six other European languages. 0 is about every second time, and each step halves that.
_PAIRS = """
    53337546475232748232557866 24962646376267279235386965 29592991293499199363399969 25541656278556259336466969
    45434556486342658123556576 27862368299388289353388958 25551644388454359235376969 26771788299455279453396959
    35343549957341357423749895 18941569493674279956268996 35661766264364369433475958 26641666297257269744468938
    13771788299737229856489969 36322526375664467632557976 45445547586331448233345767 28881674289388239244499969
    99999999999999999999099999 25541656296545258433457957 35252564386546337521466969 26571774178567369234476956
    44343547387332649223766687 29990999199699299599679979 16751683197573289447599989 37262784299779417662489969
    34342455377434338424565987 17671778299568368664274963
"""
_RARITY = dict(zip(product(ascii_lowercase, repeat=2), map(int, "".join(_PAIRS.split())), strict=True))
_ABSTRACT = ("tion", "sion", "ment", "ing", "ed", "ance", "ence", "ity", "ship", "tic")
_FIRST_AND_LAST_NAMES = frozenset(_PEOPLE.split())
_OWN = frozenset((_JARGON + _ROUTINE).split())


@cache
def _dictionary() -> dict[str, int]:
    """English words with their frequencies, which is 0 for one that is also a first name or a surname."""
    # Imported late: loading takes a fifth of a second, and most scans never ask.
    from spellchecker import SpellChecker
    from zxcvbn.frequency_lists import FREQUENCY_LISTS

    words = dict(SpellChecker().word_frequency.dictionary)
    people = [FREQUENCY_LISTS[name] for name in ("female_names", "male_names", "surnames")]
    for names in (*people, FREQUENCY_LISTS["passwords"][:_POPULAR_PASSWORDS]):
        words |= dict.fromkeys(words.keys() & names, 0)
    return words


def load_words() -> None:
    """Loads the dictionary now, for processes that will be forked from this one."""
    _dictionary()


def _stems(word: str) -> tuple[str, ...]:
    """The word, and what it would be the plural of."""
    return (word, word[:-1], word[:-2] if word.endswith("es") else word) if word.endswith("s") else (word,)


def _is_own(word: str) -> bool:
    return word in _OWN or any(len(stem) > 1 and stem in _OWN for stem in _stems(word))


@lru_cache(maxsize=1 << 14)
def is_word(word: str) -> bool:
    """Whether lower-case letters are a word that is no person's name, or up to three run together (`ratelimit`)."""
    if len(word) == 1 or _is_own(word):
        return True
    if not 2 < len(word) <= _LONGEST:
        return False
    american = _BRITISH.sub(lambda match: "iz" if match[0] == "is" else "or", word)
    return bool(_dictionary().get(word) or _dictionary().get(american)) or _is_compound(word, 3)


def is_routine_word(word: str) -> bool:
    """Whether it is a word that hardly anybody would take as a user name, such as `search` or `preferences`."""
    if word in _FIRST_AND_LAST_NAMES:
        return False
    return _is_own(word) or (len(word) > 5 and word.removesuffix("s").endswith(_ABSTRACT) and is_word(word))


def _is_part(word: str) -> bool:
    return len(word) > 2 and (_is_own(word) or (len(word) > 3 and _dictionary().get(word, 0) >= _COMMON))


def _is_compound(word: str, parts: int) -> bool:
    return parts > 1 and any(
        (word[:cut] in _PREFIXES or _is_part(word[:cut]))
        and (_is_part(word[cut:]) or _is_compound(word[cut:], parts - 1))
        for cut in range(2, len(word) - 2)
    )


def oddness(text: str) -> float:
    """How rare its pairs of letters are on average: about 3 in a word of most languages, and 5.5 at random."""
    rarities = [_RARITY[pair] for pair in pairwise(text.lower()) if pair in _RARITY]
    return sum(rarities) / max(len(rarities), 1)


def letters_in_words(letters: str) -> int:
    """The most of some lower-case letters that words can account for: few, if they are random."""
    if len(letters) > 2 and is_word(letters):
        return len(letters)
    best = [0]
    for end in range(1, len(letters) + 1):
        starts = range(max(end - _LONGEST, 0), end - 2)
        words = (at for at in starts if letters[at:end] in _OWN or (end - at > 3 and letters[at:end] in _dictionary()))
        best.append(max([best[-1], *(best[start] + end - start for start in words)]))
    return best[-1]
