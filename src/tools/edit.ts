/** Replaces text in one file. Several edits are made in order, each on the result of the last, and all land or none. */
import { Effect, Result, Schema } from "effect"
import { decideRead, fileNeed } from "../agent/permissions/file-access.ts"
import { type Mismatch, type Replacement, replaceText } from "../domain/files/edit.ts"
import { UNKNOWN } from "../domain/files/encoding.ts"
import { MAX_EDITS } from "../domain/limits.ts"
import { shorten } from "../domain/path.ts"
import { ToolError } from "../services/tool-error.ts"
import { defineTool, type Place, type ToolEffect, type ToolReturn } from "../services/tool-runner.ts"
import { chosenEncoding, encodingName, notInEncoding } from "./files/encodings.ts"
import { yieldIfLarge, type Change, makeChange, previewChange, type Rewrite } from "./files/file-change.ts"
import { nearPaths, suggestion } from "./files/missing-path.ts"
import { plainFlag, text } from "./parameters.ts"

const MAX_REPORTED_FAILURES = 5

const Edit = Schema.Struct({
  old_string: Schema.String,
  new_string: Schema.String,
  replace_all: plainFlag,
})

const Input = Schema.Struct({
  path: Schema.String,
  old_string: Schema.optionalKey(text("The exact text to replace, without line numbers")),
  new_string: Schema.optionalKey(Schema.String),
  replace_all: plainFlag,
  edits: Schema.optionalKey(
    Schema.Array(Edit).annotate({ description: "In place of one pair: several, made in order, all or none" }),
  ),
  encoding: encodingName,
})

const invalid = (why: string): Effect.Effect<never, ToolError> =>
  Effect.fail(new ToolError({ message: `Invalid input for edit: ${why}` }))

/** Some models fill in every parameter. Beside `edits`, a text that is empty or repeats one of them counts as absent. */
const replacementsIn = (input: typeof Input.Type): Effect.Effect<ReadonlyArray<Replacement>, ToolError> => {
  const { old_string: from, new_string: to, replace_all: all = false, edits = [] } = input
  if (edits.length === 0) {
    return from === undefined || to === undefined
      ? invalid("give both old_string and new_string, or edits.")
      : Effect.succeed([{ from, to, all }])
  }
  if (!edits.some((one) => (!from || from === one.old_string) && (!to || to === one.new_string)))
    return invalid("give old_string and new_string, or edits, but not both.")
  if (edits.length > MAX_EDITS) return invalid(`one call takes at most ${MAX_EDITS} edits.`)
  return Effect.succeed(edits.map((one) => ({ from: one.old_string, to: one.new_string, all: one.replace_all ?? all })))
}

/** It goes on past a failure, so that the model can mend them all in one step. */
const replaceEach = Effect.fnUntraced(function* (
  original: string,
  replacements: ReadonlyArray<Replacement>,
  describe: (mismatch: Mismatch) => string,
) {
  const failures: Array<string> = []
  let text = original
  for (const [index, replacement] of replacements.entries()) {
    yield* yieldIfLarge(text)
    const result = replaceText(text, replacement)
    if (Result.isSuccess(result)) {
      text = result.success
      continue
    }
    if (replacements.length === 1) return yield* Effect.fail(describe(result.failure))
    // The file's own line numbers are of more use than those of a text that was never saved.
    const alone = text === original ? result : replaceText(original, replacement)
    const which = `Edit ${index + 1} of ${replacements.length}`
    failures.push(
      Result.isFailure(alone)
        ? `${which}: ${describe(alone.failure)}`
        : `${which} fits the file, but not what the edits before it make of it: ${describe(result.failure)}`,
    )
    if (failures.length === MAX_REPORTED_FAILURES) break
  }
  if (failures.length === 0) return text
  return yield* Effect.fail(
    ["Nothing was changed. Mend these, and send all the edits again.", ...failures].join("\n\n"),
  )
})

const changeOf = Effect.fnUntraced(function* (input: typeof Input.Type, place: Place): ToolReturn<Change> {
  const path = place.resolve(input.path)
  const replacements = yield* replacementsIn(input)
  const named = yield* chosenEncoding(input.encoding)
  // A mismatch fails before any question, so it may quote only a file that could be read unasked.
  const mayQuote = (yield* decideRead(path))._tag === "Allow"
  const describe = ({ why, quote }: Mismatch): string => (mayQuote && quote ? `${why}\n${quote}` : why)
  const services = yield* Effect.context<Effect.Services<ToolEffect<void>>>()
  // Told to use write, a small model makes the file whose name it had only guessed, and calls the job done.
  const advice =
    replacements[0]?.from === ""
      ? Effect.succeed(" Use write to create it.")
      : Effect.map(
          Effect.provideContext(nearPaths(path), services),
          (near) => suggestion(path, near, place) || " Use glob or grep to find the right file.",
        )
  const rewrite: Rewrite = (current) => {
    if (current === undefined) return Effect.flatMap(advice, (more) => Effect.fail(`${path} does not exist.${more}`))
    const asciiOnly = current.encoding === UNKNOWN
    if (asciiOnly && named) return Effect.fail(`${notInEncoding(named)} An edit in ASCII alone needs no encoding.`)
    return replaceEach(
      current.text,
      replacements.map((one) => ({ ...one, asciiOnly })),
      describe,
    )
  }
  return { path, named, rewrite }
})

export const edit = defineTool({
  name: "edit",
  description:
    "Replaces text in a file that you have read. old_string must match exactly once, unless replace_all is set. Write line ends as \\n. Make all of a file's changes in one call.",
  kind: "edit",
  input: Input,
  title: ({ path }, place) => `Edit ${shorten(place.resolve(path), place.cwd)}`,
  paths: ({ path }) => [path],
  needs: ({ path }, place) => Effect.all([fileNeed("Edit", place.resolve(path))]),
  preview: (input, place) => Effect.flatMap(changeOf(input, place), previewChange),
  run: (input, call) => Effect.flatMap(changeOf(input, call), makeChange),
})
