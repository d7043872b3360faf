import { Result } from "effect"
import { expect, test } from "vitest"
import { importsIn } from "../../src/domain/markdown/imports.ts"
import { coversFile, parseRuleFile } from "../../src/domain/markdown/rule-file.ts"

test.for([
  "**@docs/a.md**",
  "*see @docs/a.md*, _@docs/a.md_",
  "**See:**@docs/a.md",
  "__@docs/a.md__",
  '@"docs/a.md"',
  "[@docs/a.md](docs/a.md)",
  "[style](@docs/a.md)",
  "| a |\n|-|\n|@docs/a.md|",
  "1. one\n    - [ ] @docs/a.md#part",
  "> # @docs/a.md",
  "详见@docs/a.md。还有",
  "「@docs/a.md」",
  "@docs/a.mdを参照",
  '("@docs/a.md"), @docs/a.md\'s',
  "@b.md、@docs/a.md",
  "See @docs/a.md...",
  "<important>\n@docs/a.md\n</important>",
  "<!-- @b.md --> @docs/a.md",
  "`a` @docs/a.md<br>",
  "a ``` in prose\n\n@docs/a.md",
])("%j imports the file", (text) => {
  expect(importsIn(text).at(-1)).toEqual({ paths: expect.arrayContaining(["docs/a.md"]), file: "docs/a.md" })
})

test.for([
  "`@a.md` ``a ` @a.md``",
  "````\n```\n@a.md\n```\n````",
  "- a\n  ~~~\n  @a.md\n  ~~~",
  "text\n\n    @a.md",
  "<!--\n\n@a.md\n\n-->",
  "a <!-- @a.md --> <code>@a.md</code>",
  "me@a.md josé@a.md <me@a.md> https://example.com/@a.md",
  "\\@a.md",
])("%j imports nothing", (text) => expect(importsIn(text)).toEqual([]))

test("marks inside a name stay, and packages, decorators and people do not look like files", () => {
  const text =
    "@src/__init__.py @app/[id]/a.md @~/notes and @~/more @../x.md. @types/node @app.route('/') @ann.lee @/lib/a.ts"

  expect(importsIn(text).flatMap(({ file }) => file ?? [])).toEqual([
    "src/__init__.py",
    "app/[id]/a.md",
    "~/notes",
    "~/more",
    "../x.md",
  ])
})

test.for([
  'paths:\n  - "**/*.{ts,tsx}"\n  - "lib/**"',
  "paths:\n- **/*.{ts,tsx} # code\n\n- lib/**\nother: 1",
  "paths: **/*.{ts,tsx}, lib/**",
  'paths: "**/*.{ts,tsx}", "lib/**"',
  "paths: ['**/*.{ts,tsx}', 'lib/**']",
  "paths: [**/*.{ts,tsx}, lib/**]",
])("a rule's %j gives its patterns", (matter) => {
  expect(parseRuleFile(`---\n${matter}\n---\n- *Be* brief.`)).toEqual(
    Result.succeed({ patterns: ["**/*.{ts,tsx}", "lib/**"], body: "- *Be* brief." }),
  )
})

test("a rule's patterns read as in .gitignore", () => {
  const covers = coversFile(["*.{ts,tsx}", "/lib", "!*.test.ts", "docs/[.md"], "/p")
  const files = ["/p/a/b.tsx", "/p/lib/c/d", "/p/a/lib/d", "/p/a.test.ts", "/q/a.ts", "/p/docs/a.md"]

  expect(files.filter(covers)).toEqual(["/p/a/b.tsx", "/p/lib/c/d"])
})
