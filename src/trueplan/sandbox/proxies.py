"""The proxy variables that send a client to the sandbox's data planes."""

from collections.abc import Iterable, Mapping

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ADDRESSES = ("0.0.0.0/1", "128.0.0.0/1", "::/0")  # Python does not understand 0.0.0.0/0.
# NO_PROXY cannot say "all but `.invalid`", so it names the other top-level domains: the usual ones, and
# every country's.
_GENERIC = """
    com net org edu gov mil int info biz app dev cloud tech xyz site online build tools systems services works
    network digital software host team zone run page link pro aws goog google microsoft azure internal intra
    intranet local localdomain lan corp home private svc consul arpa test example
"""
_COUNTRIES = """
    a:cdefgilmoqrstuwxz b:abdefghijmnorstwyz c:acdfghiklmnoruvwxyz d:ejkmoz e:cegrstu f:ijkmor
    g:adefghilmnpqrstuwy h:kmnrtu i:delmnoqrst j:emop k:eghimnprwyz l:abcikrstuvy m:acdeghklmnopqrstuvwxyz
    n:acefgilopruz o:m p:aefghklmnrstwy q:a r:eosuw s:abcdeghiklmnorstuvxyz t:cdfghjklmnortvwz u:agksyz
    v:aceginu w:fs y:et z:amw
"""


def for_invalid_hosts(proxy_url: str, inherited: Mapping[str, str]) -> dict[str, str]:
    """Only the sandbox's own host names go to its proxy. A registry or a backend is reached as before."""
    countries = [group[0] + letter for group in _COUNTRIES.split() for letter in group[2:]]
    domains = [f".{domain}" for domain in (*_GENERIC.split(), *countries)]
    return for_all_hosts(proxy_url, [*exemptions(inherited), *_ADDRESSES, *domains])


def for_all_hosts(proxy_url: str, exempt: Iterable[str] = ()) -> dict[str, str]:
    """All HTTPS goes to the sandbox's proxy, except to loopback and to the exempt hosts."""
    direct = ",".join(dict.fromkeys([*_LOOPBACK, *exempt]))
    # Clients disagree on which spelling wins.
    return {"HTTPS_PROXY": proxy_url, "https_proxy": proxy_url, "NO_PROXY": direct, "no_proxy": direct}


def has_proxy(environment: Mapping[str, str]) -> bool:
    names = ("https_proxy", "all_proxy")
    return any(value for name, value in environment.items() if name.lower() in names)


def exemptions(environment: Mapping[str, str]) -> list[str]:
    """The hosts in an environment's NO_PROXY, without the `*` that would switch the proxy off."""
    listed = ",".join(environment.get(name, "") for name in ("NO_PROXY", "no_proxy"))
    return [host for host in map(str.strip, listed.split(",")) if host not in ("", "*")]
