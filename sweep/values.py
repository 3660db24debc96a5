"""The awkward values, by what a field holds. Each table has a first and a second set, and no value is in both."""

from .api import Json

Sets = tuple[list[Json], list[Json]]

TEXT: Sets = (
    ["", "a\n", "a\0b", "100%", "a" * 300, "a" * 17000, " ", "é", "*", "A.b", "a|b", "a\\", "/a?b#c"],
    ["\r", "/a\r\nb", "\0", "%zz%", "b" * 256, "b" * 16385, "a b", "日本\u2028", "a*", "Z", "a,b:c", "\t\x7f", "\\9"],
)
PATHS: Sets = (
    ["/", "//", "/a/", "/a\n", "/a\0", "/a%20b", "/a?b", "/a//", "/(", "/\\1", "/" + "a" * 1000],
    ["///", "/b/.", "/b\r", "/%", "/b#c", "/b;c=$1", "/b///", "/[", "/\\b", "/é", "?", "/" + "b/" * 500],
)
REGEXES: Sets = (
    [
        *[
            "(",
            "*.a",
            "(?!a).*",
            "(a)\\1",
            "a{1001}",
            "(a{100}){100}",
            "\\pL{1000}",
            "\\p{Foo}",
            "[z-a]",
            "(?P<n>a)(?P<n>b)",
        ],
        *["\\Z", "(?i)a+?", "\\Qa.b\\E", "\\C", "(?<n>a)", "\\p{Letter}", "\\pL{20}", "\\pL{40}", ".{1000}" * 5],
    ],
    [
        *[
            "a)",
            "+",
            "(?<=a)b",
            "a++",
            "a{2,1}",
            "((a{30}){30}){30}",
            "[\\pL\\pN]{500}",
            "[[:foo:]]",
            "\\y",
            "(?x)a",
            "\\8",
        ],
        *[
            "a{,3}",
            "\\x{10FFFF}",
            "[^\\n]*\\z",
            "\\p{greek}",
            "\\p{Any}",
            "\\p{Lu}{100}",
            "\\S{999}" * 6,
            "\\p{ASCII}",
            "\\p{Cn}",
        ],
    ],
)
HEADER_VALUES: Sets = (
    [
        *[
            "a%20b%20c",
            "%USER%",
            "%%",
            "%REQ(x-id)%",
            "%REQ%",
            "%REQ(a?b?c)%",
            "%START_TIME(%s)%",
            "%ENVIRONMENT(POD_NAME)%",
        ],
        *[
            "%PROTOCOL(a)%",
            "%DYNAMIC_METADATA()%",
            "%FILTER_STATE(a:BAD)%",
            "%CEL(request.path)%",
            "%REQ(a):x%",
            "%%" * 8192,
        ],
    ],
    [
        *[
            "50%-60%",
            "%hostname%",
            "%%%",
            "%RESP(a):3%",
            "%RESP()%",
            "%HOSTNAME:3%",
            "%START_TIME(%n)%",
            "%ENVIRONMENT()%",
        ],
        *[
            '%UPSTREAM_METADATA(["a", "b"])%',
            "%PER_REQUEST_STATE(a)%",
            "%GRPC_STATUS(BAD)%",
            "%CEL(+)%",
            "%TRACE_ID%",
            "é" * 8193,
        ],
    ],
)
HEADER_NAMES: Sets = (
    ["host", ":path", ":authority", "content-length", "@request.auth.claims.a", "@request.auth.claims."],
    ["Host", ":status", ":", "transfer-encoding", "@request.auth.claims[a][b]", "@request.auth.claims[]"],
)
TEMPLATES: Sets = (
    ["/a/{*}", "a/{*}", "{**}", "/{*}/", "/{*}//", "/a=%/{**}/b", "/{**}/{*}", "/{a}", "/" + "a" * 254 + "/{*}"],
    ["/{**}", "{*}/b", "//{*}", "/{**}/", "/b//{*}", "/{*}.b", "/b?/{*}", "/{*}" * 128, "/{*}" * 129],
)
WILDCARDS: Sets = (
    ["**", "*a*", "*/", "/*", "*/*", "*(", "[]", "[*]", "*.a/ns/b/sa/c", "a" * 33000, "*" + "a" * 33000],
    ["***", "b*b", "*/b", "b/*", "/", "*\\", "[", "[b*]", "////", "b" * 33000 + "*", "*b" * 12000],
)
# What stands between the outer brackets of a condition's key.
BRACKETS: Sets = (["a][", "][a", "a][b", "[", "a[]"], ["][", "b][][b", "]", "[]", "][" * 200 + "b]"])
HOSTS: Sets = (
    [
        "SLOT-N",
        "PROBE-N.{domain}",
        "probe-N.{domain}.",
        "*.probe-N.{domain}",
        "slot-N.{tenant}.svc.cluster.local",
        "absent",
    ],
    [
        "Slot-N.{tenant}.svc.cluster.local",
        "slot-N.{tenant}.svc.cluster.local.",
        "*.{tenant}.svc.cluster.local",
        "*.{domain}",
        "{domain}",
    ],
)
ADDRESSES: Sets = (
    ["192.0.2.1", "0.0.0.0/0", "192.0.2.1/24", "2001:db8::1", "fe80::1%a"],
    ["198.51.100.7/32", "::/0", "198.51.100.0/33", "::ffff:198.51.100.7"],
)
DURATIONS: Sets = (
    ["0s", "-1s", "1ns", "1ms", "1500us", "1s", "99999h", "2562047h", "1d"],
    ["0ms", "-1ms", "999us", "2ms", "0.5s", "61m", "87600h", "2000000h", "99999h99999h99999h99999h", "-0.000001s"],
)
INTEGERS: Sets = (
    [0, -1, 1, 101, 304, 600, 65536, 1000003, 2**31 - 1, 2**32 - 1, 2**63 - 1],
    [-(2**31), 2, 100, 199, 300, 399, 599, 65535, 4999999, 8388609, 2**31, 2**32],
)
PORTS: Sets = ([80, 443, 5432, 15001, 15006], [8080, 8443, 9001, 15021, 15090, 15008])
NUMBERS: Sets = ([0, -1, 1e-9, 100, 101, 1e308], [-1e-9, 5e-324, 0.5, 99.99999, 100.00001, 1e10])
# How many entries a long list or map has.
LENGTHS: Sets = ([1001], [1000, 1100])


def choose(sets: Sets, which: str) -> list[Json]:
    return sets[0] if which == "first" else sets[1]


def label(value: Json) -> str:
    text = ascii(value)
    return text if len(text) <= 60 else f"{text[:24]}... ({len(value)} long)"
