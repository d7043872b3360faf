/**
 * Edits a text in `$VISUAL` or `$EDITOR`, in a private file that is removed afterwards. The editor gets no key. It needs
 * the terminal itself, which `Processes` keeps from its children, so it is started here.
 */
import { Data, Effect } from "effect"
import { constVoid } from "effect/Function"
import { MAX_EDIT_BYTES } from "../../domain/limits.ts"
import { join } from "../../domain/path.ts"
import { newId } from "../../domain/random.ts"
import { describeExit } from "../../domain/text.ts"
import { Disk, type DiskError } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"
import { childProcess, reasonOf } from "./syscalls.ts"

export class TextEditorError extends Data.TaggedError("TextEditorError")<{ readonly message: string }> {}

const NOT_FOUND = 127

/** Ctrl-C is how one gives up on `code --wait`, and the terminal sends that signal to Tandem too. */
const leaveInterruptsToEditor = Effect.acquireRelease(
  Effect.sync(() => {
    const listeners = process.listeners("SIGINT")
    process.on("SIGINT", constVoid)
    for (const listener of listeners) process.off("SIGINT", listener)
    return listeners
  }),
  (listeners) =>
    Effect.sync(() => {
      for (const listener of listeners) process.on("SIGINT", listener)
      process.off("SIGINT", constVoid)
    }),
)

export const editText = Effect.fnUntraced(function* (
  text: string,
): Effect.fn.Return<string, DiskError | TextEditorError, Disk | Host | Processes> {
  const disk = yield* Disk
  const { env: own, dataDir } = yield* Host
  const env = yield* (yield* Processes).environment([])
  const editor = own.VISUAL || own.EDITOR || "vi"
  const path = join(dataDir, "drafts", `prompt-${yield* newId}.md`)

  const run = Effect.callback<void, TextEditorError>((resume) => {
    const fail = (why: string): void =>
      resume(new TextEditorError({ message: `The draft is unchanged, since the editor (${editor}) failed: ${why}.` }))
    // The variable is a command line, such as `code --wait`.
    const child = childProcess()
      .spawn("/bin/sh", ["-c", `${editor} "$1"`, "sh", path], { env, stdio: "inherit" })
      .on("error", (error) => fail(reasonOf(error)))
      .on("exit", (code, signal) => {
        if (code === 0) resume(Effect.void)
        else if (code === NOT_FOUND) fail("it was not found. Set VISUAL or EDITOR")
        else fail(describeExit({ code: code ?? undefined, signal: signal ?? undefined }).toLowerCase())
      })
    return Effect.sync(() => void child.kill())
  })

  // Editors end a file with a line end, which is no part of what the user wrote.
  yield* disk.writePrivate(path, text && `${text}\n`)
  const remove = Effect.ignore(disk.remove(path))
  // If Tandem is ended meanwhile, the file stays, with whatever was saved in it.
  yield* Effect.tapError(Effect.scoped(Effect.andThen(leaveInterruptsToEditor, run)), () => remove)
  // A file that cannot be read stays, and the error names it.
  const bytes = yield* Effect.tap(disk.read(path, MAX_EDIT_BYTES), remove)
  return bytes ? new TextDecoder().decode(bytes).replaceAll("\r\n", "\n").replace(/\n$/, "") : text
})
