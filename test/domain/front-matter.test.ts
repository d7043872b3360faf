import { Result } from "effect"
import { expect, test } from "vitest"
import { parseDocument } from "../../src/domain/front-matter.ts"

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
