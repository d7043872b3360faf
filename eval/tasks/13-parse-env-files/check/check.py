import os

from envfile import ParseError, parse

OUTSIDE = {"OUT": "outside", "EMPTY": "", "RAW": r" ${OUT} \n # x "}

# What follows "A=", and the value that it gives.
VALUES = [
    ("", ""),
    (" \t x  y \t", "x  y"),
    ("a=b", "a=b"),
    ("x # note", "x"),
    ("x\t# ${", "x"),
    ("x#y", "x#y"),
    ("#x", "#x"),
    (" #x", ""),
    ("it's \"so # note\"", "it's \"so"),
    (r"a\nb\${OUT}", r"a\nb\outside"),
    ("a\x0cb\u2028c\rd", "a\x0cb\u2028c\rd"),
    ("\xa0x\xa0", "\xa0x\xa0"),
    ("''", ""),
    (r" ' ${OUT} # \n\' # note", r" ${OUT} # \n" + "\\"),
    ("'a \r\n\r\n# b\nB=c'\r\n", "a \n\n# b\nB=c"),
    ('""\t', ""),
    (r'"a\n\t\"\\n\q"', 'a\n\t"\\n\\q'),
    (r'"a\\" # "note"', "a\\"),
    ('"a\\\r\nb"', "a\\\nb"),
    (r'"\${OUT} \\${OUT} \${"', r"${OUT} \outside ${"),
    ("$OUT $ $${OUT}$", "$OUT $ $outside$"),
    ("${EMPTY}", ""),
    ("${EMPTY:-a}${NONE:-b}${OUT:-c}${NONE:-}", "aboutside"),
    ("${NONE:-${OUT}}", "${OUT}"),
    ("${NONE:- a:-b }", " a:-b "),
    (r'"${NONE:-a\nb\"}"', r"a\nb\""),
    ('"${NONE:-a\nb}"', "a\nb"),
    ("${RAW}", OUTSIDE["RAW"]),
    ('"${RAW}"', OUTSIDE["RAW"]),
]

TEXTS = [
    ("", {}),
    (" \t\r\n  # it's\r\n\texport \tA = 1\r\n_b2=2", {"A": "1", "_b2": "2"}),
    ("export=1\nexported=2", {"export": "1", "exported": "2"}),
    ("export =1", {"export": "1"}),
    ("A=\nB='x'", {"A": "", "B": "x"}),
    ("OUT=${OUT}1\nOUT=${OUT}2", {"OUT": "outside12"}),
    ("OUT=\nA=${OUT}\nB=${OUT:-none}", {"OUT": "", "A": "", "B": "none"}),
]

ERRORS = [
    ("A", 1), ("=1", 1), ("1A=1", 1), ("A B=1", 1), ("A\xe9=1", 1), ("export A", 1), ("A\n=1", 1), ("\x0c", 1),
    ("A=1\nB='x\ny", 2), ('A="x\\"', 1), ("A='x'y", 1), ("A='x'#y", 1), ("A='x' B=1", 1), ('\nA="x\ny" z', 2),
    ("A='x\r\ny'\r\n\r\nbad", 4), ('A="x\\ny"\nbad', 2), ('#\nA="\n${NONE}"', 2), ("A=${B}\nB=1\nbad", 1),
    ("A=${}", 1), ("A=${OUT", 1), ("A=${OUT-x}", 1), ("A=${1:-x}", 1), ("A=${NONE:-x #y}", 1),
    ('A="${NONE:-"}"', 1), ('A="${OUT\n}"', 1),
]


def outcome(*args):
    try:
        return parse(*args)
    except ParseError as error:
        return error.line


for text, expected in [("A=" + source, {"A": value}) for source, value in VALUES] + TEXTS + ERRORS:
    environ = dict(OUTSIDE)
    actual = outcome(text, environ)
    assert actual == expected, f"{text!r}: expected {expected!r}, got {actual!r} (a number is the line of an error)"
    assert environ == OUTSIDE, f"{text!r} changed environ"

os.environ["OUT"] = "process"
assert outcome("A=${OUT}") == 1, "Without environ there are no outside variables"
