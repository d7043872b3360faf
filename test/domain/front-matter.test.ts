import { Result } from "effect"
import { expect, test } from "vitest"
import { parseDocument } from "../../src/domain/markdown/front-matter.ts"

const parse = (yaml: string) => parseDocument(`---\n${yaml}\n---\nBody`)

test.each([
  ["description: Fixes issue #12: quickly", "Fixes issue #12: quickly"],
  ["description: Fixes issue #12", "Fixes issue #12"],
  ["description: Ships # a comment", "Ships"],
  ["description: [WIP] Ships", "[WIP] Ships"],
  ['description: "Ship it" means this', '"Ship it" means this'],
  ['description: "Say \\"go\\" #1: now"', 'Say "go" #1: now'],
  ["description: Ships.\n  Use when: asked\nname: x", "Ships. Use when: asked"],
  ["description: >-\n  a: b\n  c", "a: b c"],
  ["name:\u00a0x\ndescription:\u00a0Ships\u00a0it", "Ships it"],
])("%j is read as its writer meant", (yaml, description) =>
  expect(Result.getOrThrow(parse(yaml)).fields.get("description")).toBe(description),
)

test.each(["description: [unclosed", 'description: "unclosed', "just words"])("%j is refused", (yaml) =>
  expect(Result.isFailure(parse(yaml))).toBe(true),
)

test.each([
  ["description:\n  Checks. Good\n  for: names", "Checks. Good for: names"],
  ['description: "Use "it" on C:\\dir"', 'Use "it" on C:\\dir'],
  [
    'description: Helps.\n\n<example>\nContext: a bug\nuser: "Fix"\nnote: x\n</example>',
    'Helps. <example> Context: a bug user: "Fix" note: x </example>',
  ],
  ["description:Ships", "Ships"],
])("%j ends where the next key starts", (yaml, description) =>
  expect(
    Result.getOrThrow(parse(`${yaml}\ntools:\n- Read\n- Bash(git diff:*)`)).entries.map(({ value }) => value),
  ).toEqual([description, ["Read", "Bash(git diff:*)"]]),
)

test("a fault is told by its line in the file", () =>
  expect(parse("name: a\ndescription: b\n  c\ntools: [Read")).toMatchObject({
    failure: expect.stringMatching(/^line 5/),
  }))
