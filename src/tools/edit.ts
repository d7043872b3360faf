import { Effect, Result, Schema } from "effect"
import { decideRead, fileNeed } from "../agent/permissions/file-access.ts"
import { replaceText } from "../domain/files/edit.ts"
import { UNKNOWN } from "../domain/files/encoding.ts"
import { shorten } from "../domain/path.ts"
import { defineTool, type Place, type ToolEffect } from "../services/tool-runner.ts"
import { chosenEncoding, encodingName, notInEncoding } from "./encodings.ts"
import { type Change, makeChange, previewChange, type Rewrite } from "./file-change.ts"
import { filePath, flag, text } from "./parameters.ts"

const Input = Schema.Struct({
  path: filePath,
  old_string: text("The exact text to replace, without line numbers"),
  new_string: text("What replaces it"),
  replace_all: flag("Replace every match"),
  encoding: encodingName,
})

/** Told to use write, a small model makes the file whose name it had only guessed, and calls the job done. */
const adviceForMissing = ({ old_string }: typeof Input.Type): string =>
  old_string === "" ? "Use write to create it." : "Use glob or grep to find the right file."

const changeOf = (input: typeof Input.Type, place: Place): ToolEffect<Change> =>
  Effect.gen(function* () {
    const path = place.resolve(input.path)
    const named = yield* chosenEncoding(input.encoding)
    // A mismatch fails before any question, so it may quote only a file that could be read unasked.
    const mayQuote = (yield* decideRead(path))._tag === "Allow"
    const rewrite: Rewrite = (current) => {
      if (current === undefined) return Result.fail(`${path} does not exist. ${adviceForMissing(input)}`)
      const asciiOnly = current.encoding === UNKNOWN
      if (asciiOnly && named) return Result.fail(`${notInEncoding(named)} An edit in ASCII alone needs no encoding.`)
      const replacement = { from: input.old_string, to: input.new_string, all: input.replace_all ?? false, asciiOnly }
      return Result.mapError(replaceText(current.text, replacement), ({ why, quote }) =>
        mayQuote && quote ? `${why}\n${quote}` : why,
      )
    }
    return { path, named, rewrite }
  })

export const edit = defineTool({
  name: "edit",
  description:
    "Replaces text in a file that you have read, and keeps every other byte. old_string must match exactly once, unless replace_all is set. Write line ends as \\n; the file keeps its own.",
  kind: "edit",
  input: Input,
  title: ({ path }, place) => `Edit ${shorten(place.resolve(path), place.cwd)}`,
  paths: ({ path }) => [path],
  needs: ({ path }, place) => Effect.all([fileNeed("Edit", place.resolve(path))]),
  preview: (input, place) => Effect.flatMap(changeOf(input, place), previewChange),
  run: (input, call) => Effect.flatMap(changeOf(input, call), makeChange),
})
