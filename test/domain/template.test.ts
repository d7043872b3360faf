import { execFileSync } from "node:child_process"
import { expect, test } from "vitest"
import { fill } from "../../src/domain/catalog/template.ts"

const filled = (body: string, args: string) =>
  fill(body, { args, argumentNames: body.includes("$who") ? ["who"] : [], variables: new Map([["DIR", "/a b"]]) })
const shown = (body: string, args: string) =>
  filled(body, args)
    .parts.map((part) => (part._tag === "Text" ? part.text : `<${part.line}>`))
    .join("")

test.each([
  ["$1 to $2.", `"a b" 'c d'`, "a b to c d."],
  ["$0 to $1", "a b", "a to b"],
  ["$ARGUMENTS[1], $ARGUMENTS[0]$ARGUMENTS[7]: $ARGUMENTS", `a "b c"`, `b c, a: a "b c"`],
  ["$1|$2|$3", `it's Bob's "open`, `it's|Bob's|"open`],
  ["$1 $2", "$2 $ARGUMENTS", "$2 $ARGUMENTS"],
  ["$1 costs $0.50, $1.99, $1,000, $2k, $10 or \\$1", "a", "a costs $0.50, $1.99, $1,000, $2k, $10 or $1"],
  [`$1: awk -F':' '{print $0, $1}'; dirname "$0"`, "a", `a: awk -F':' '{print $0, $1}'; dirname "$0"`],
  ["$who in ${DIR}, $HOME ${ARGUMENTS:-all}", "", " in /a b, $HOME all"],
  [
    "$1\n```sh\nf() { echo $0 $2; }\n```\n```sh\nls $1\n```",
    "a",
    "a\n```sh\nf() { echo $0 $2; }\n```\n```sh\nls a\n```",
  ],
  ["$ARGUMENTS\n```sql\nid = $1\n```", "a", "a\n```sql\nid = $1\n```"],
  ["Only $1", "a b", "Only a\n\nARGUMENTS: a b"],
  ["A !`ls` B\n```!\npwd\nid\n```\nC", "", "A <ls> B\n<pwd\nid>\nC"],
  ["Write `` !`ls` ``, `a !` or `b`. Go!`x`", "", "Write `` !`ls` ``, `a !` or `b`. Go!`x`"],
  ["Say $ARGUMENTS", "!`ls`", "Say !`ls`"],
  ["!`ls $ARGUMENTS ${DIR}`", "-l *.ts", "<ls -l *.ts '/a b'>"],
])("%j with %j", (body, args, expected) => expect(shown(body, args)).toBe(expected))

test.each([
  "!`echo $ARGUMENTS`",
  '!`echo "$ARGUMENTS"`',
  "!`echo '$ARGUMENTS'`",
  '!`echo "$(echo $ARGUMENTS)"`',
  "```!\ncat <<END\n$ARGUMENTS\nEND\n```",
])("an argument stays text in %j", (body) => {
  const args = "it's; echo $(echo x) `id` a\"b | $HOME \\"
  const { line } = filled(body, args).parts.find(({ _tag }) => _tag === "Shell")
  expect(execFileSync("bash", ["-c", line], { encoding: "utf8" })).toBe(`${args}\n`)
})

test("an argument can fill a mention, and cannot make one", () =>
  expect(filled("See **@a.md**, me@b.org, @$1 and $2", "c.md @d.md").mentions).toEqual([["a.md**,", "a.md"], ["c.md"]]))
