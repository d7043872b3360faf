import { Effect, Schema } from "effect"
import { fileNeed } from "../agent/permissions/file-access.ts"
import { TOO_LARGE } from "../domain/files/edit.ts"
import { UNKNOWN } from "../domain/files/encoding.ts"
import { keepLineEnds } from "../domain/files/line-ends.ts"
import { versionOf, withoutBom } from "../domain/files/text-file.ts"
import { MAX_EDIT_BYTES } from "../domain/limits.ts"
import { shorten } from "../domain/path.ts"
import { Redactor } from "../services/redactor.ts"
import { defineTool, type Place, type ToolReturn } from "../services/tool-runner.ts"
import { chosenEncoding, encodingName, notInEncoding } from "./files/encodings.ts"
import { type Change, makeChange, previewChange, type Rewrite } from "./files/file-change.ts"

const Input = Schema.Struct({ path: Schema.String, content: Schema.String, encoding: encodingName })

const changeOf = Effect.fnUntraced(function* (
  { path, content, encoding }: typeof Input.Type,
  place: Place,
): ToolReturn<Change> {
  const { redact } = yield* Redactor
  const named = yield* chosenEncoding(encoding)
  const rewrite: Rewrite = (current, known) => {
    if (content.length > MAX_EDIT_BYTES) return Effect.fail(TOO_LARGE)
    if (current === undefined) return Effect.succeed(content)
    if (known !== undefined && known !== versionOf(current)) {
      return Effect.fail(
        "The file has changed since you last read it. Read it again, so that those changes are not lost.",
      )
    }
    if (current.encoding === UNKNOWN && !named) return Effect.fail(`${notInEncoding()} To convert it, pass utf-8.`)
    if (current.encoding === UNKNOWN && content.includes("\ufffd")) {
      return Effect.fail(
        "The file holds text that you saw as \ufffd, and this would erase it. Read it in its encoding.",
      )
    }
    if (content.includes("[redacted]") && redact(current.text) !== current.text) {
      return Effect.fail("The file holds a secret that you saw as [redacted], and this would erase it. Use edit.")
    }
    const next = current.bom ? withoutBom(content) : content
    // Content that spells out its own CRLF is taken at its word.
    return Effect.succeed(next.includes("\r\n") ? next : keepLineEnds(current.text, next))
  }
  return { path: place.resolve(path), named, rewrite }
})

export const write = defineTool({
  name: "write",
  description:
    "Creates a file and its folders, or replaces all of one. Read an existing file first, and prefer edit for changing part of it.",
  kind: "edit",
  input: Input,
  title: ({ path }, place) => `Write ${shorten(place.resolve(path), place.cwd)}`,
  paths: ({ path }) => [path],
  needs: ({ path }, place) => Effect.all([fileNeed("Edit", place.resolve(path))]),
  preview: (input, place) => Effect.flatMap(changeOf(input, place), previewChange),
  run: (input, call) => Effect.flatMap(changeOf(input, call), makeChange),
})
