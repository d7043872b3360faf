import re

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
SKIPPED = re.compile(r"[ \t]*(?:#[^\n]*)?\n")
ASSIGNMENT = re.compile(rf"[ \t]*(?:export[ \t]+)?({NAME})[ \t]*=")
QUOTED = re.compile(r"""[ \t]*(?:'([^']*)'|"((?:[^"\\]|\\.)*)")(?:[ \t]+#[^\n]*|[ \t]*)\n""", re.S)
REFERENCE = r"\$\{(?:(?P<name>" + NAME + r")(?::-(?P<default>[^}]*))?\})?"
ESCAPES = {r"\n": "\n", r"\t": "\t", r"\"": '"', r"\\": "\\", r"\$": "$"}


class ParseError(Exception):
    def __init__(self, line, reason):
        super().__init__(f"line {line}: {reason}")
        self.line = line


def parse(text, environ=None):
    text = text.replace("\r\n", "\n") + "\n"
    values = {}
    start = 0

    def fail(reason):
        raise ParseError(text.count("\n", 0, start) + 1, reason)

    def replace(match):
        if match[0] in ESCAPES:
            return ESCAPES[match[0]]
        name = match["name"] or fail("malformed reference")
        value = values.get(name, (environ or {}).get(name))
        if match["default"] is not None:
            return value or match["default"]
        return fail(f"{name} has no value") if value is None else value

    while start < len(text):
        skipped = SKIPPED.match(text, start)
        if skipped:
            start = skipped.end()
            continue
        head = ASSIGNMENT.match(text, start) or fail("expected NAME=VALUE")
        end = text.index("\n", start) + 1
        rest = text[head.end():end - 1]
        if rest.lstrip(" \t").startswith(("'", '"')):
            quoted = QUOTED.match(text, head.end()) or fail("malformed quoted value")
            single, double = quoted.groups()
            value = single if double is None else re.sub(r'\\[nt"\\$]|' + REFERENCE, replace, double)
            end = quoted.end()
        else:
            value = re.sub(REFERENCE, replace, re.split(r"[ \t]#", rest)[0].strip(" \t"))
        values[head[1]] = value
        start = end
    return values
