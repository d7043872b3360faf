import { Effect, Result, Schema } from "effect"
import { fileNeed } from "../agent/permissions/file-access.ts"
import { digest } from "../domain/digest.ts"
import { keepLineEnds } from "../domain/files/line-ends.ts"
import { withoutBom } from "../domain/files/text-file.ts"
import { shorten } from "../domain/path.ts"
import { Redactor } from "../services/redactor.ts"
import { defineTool } from "../services/tool-runner.ts"
import { makeChange, previewChange, type Rewrite } from "./file-change.ts"
import { filePath, text } from "./parameters.ts"

const overwriting =
  (content: string, redact: (text: string) => string): Rewrite =>
  (current, known) => {
    if (current === undefined) return Result.succeed(content)
    if (known !== undefined && known !== digest(current.text)) {
      return Result.fail(
        "The file has changed since you last read it. Read it again, so that those changes are not lost.",
      )
    }
    if (content.includes("[redacted]") && redact(current.text) !== current.text) {
      return Result.fail("The file holds a secret that you saw as [redacted], and this would erase it. Use edit.")
    }
    const next = current.bom ? withoutBom(content) : content
    // Content that spells out its own CRLF is taken at its word.
    return Result.succeed(next.includes("\r\n") ? next : keepLineEnds(current.text, next))
  }

export const write = defineTool({
  name: "write",
  description:
    "Creates a file and its folders, or replaces all of one. Read an existing file first, and prefer edit for changing part of it.",
  kind: "edit",
  input: Schema.Struct({ path: filePath, content: text("The whole text") }),
  title: ({ path }, place) => `Write ${shorten(place.resolve(path), place.cwd)}`,
  paths: ({ path }) => [path],
  needs: ({ path }, place) => Effect.all([fileNeed("Edit", place.resolve(path))]),
  preview: ({ path, content }, place) =>
    Redactor.use(({ redact }) => previewChange(place.resolve(path), overwriting(content, redact))),
  run: ({ path, content }, call) =>
    Redactor.use(({ redact }) => makeChange(call.resolve(path), overwriting(content, redact))),
})
