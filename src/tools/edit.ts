import { Effect, Result, Schema } from "effect"
import { decideRead, fileNeed } from "../agent/permissions/file-access.ts"
import { replaceText } from "../domain/files/edit.ts"
import { shorten } from "../domain/path.ts"
import { defineTool, type ToolEffect } from "../services/tool-runner.ts"
import { makeChange, previewChange, type Rewrite } from "./file-change.ts"
import { filePath, flag, text } from "./parameters.ts"

const Input = Schema.Struct({
  path: filePath,
  old_string: text("The exact text to replace, without line numbers"),
  new_string: text("What replaces it"),
  replace_all: flag("Replace every match"),
})

const replacing = (path: string, input: typeof Input.Type): ToolEffect<Rewrite> =>
  Effect.gen(function* () {
    // A mismatch fails before any question, so it may quote only a file that could be read unasked.
    const mayQuote = (yield* decideRead(path))._tag === "Allow"
    return (current) =>
      current === undefined
        ? Result.fail(`${path} does not exist. Use write to create it.`)
        : Result.mapError(
            replaceText(current.text, {
              from: input.old_string,
              to: input.new_string,
              all: input.replace_all ?? false,
            }),
            ({ why, quote }) => (mayQuote && quote ? `${why}\n${quote}` : why),
          )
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
  preview: (input, { resolve }) =>
    Effect.flatMap(replacing(resolve(input.path), input), (rewrite) => previewChange(resolve(input.path), rewrite)),
  run: (input, { resolve }) =>
    Effect.flatMap(replacing(resolve(input.path), input), (rewrite) => makeChange(resolve(input.path), rewrite)),
})
