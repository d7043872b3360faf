/** Questions on a plain terminal, and their answers from a pipe. */
import { createInterface } from "node:readline"
import { Writable } from "node:stream"
import { Effect } from "effect"
import { err } from "./process.ts"

/** One line of stdin. It is undefined on Ctrl-C, and empty at the end of the input. */
const readLine = (prompt: string, isSecret: boolean): Effect.Effect<string | undefined> =>
  Effect.callback((resume) => {
    const { isTTY } = process.stdin
    const output = isSecret ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr
    const reader = createInterface({ input: process.stdin, output, terminal: isTTY, prompt })
    // A secret's prompt comes only now that echo is off.
    if (isTTY && isSecret) process.stderr.write(prompt)
    else if (isTTY) reader.prompt()
    const finish = (line: string | undefined): void => {
      if (isTTY && (isSecret || line === undefined)) process.stderr.write("\n")
      // Closing turns echo on, so it must come before the next question can start.
      reader.off("close", onEnd).close()
      resume(Effect.succeed(line?.trim()))
    }
    const onEnd = (): void => finish(isTTY ? undefined : "")
    reader
      .once("line", finish)
      .once("SIGINT", () => finish(undefined))
      .once("close", onEnd)
  })

export const readSecret = (prompt: string): Effect.Effect<string | undefined> => readLine(prompt, true)

export interface Entry<A> {
  readonly name: string
  readonly detail?: string
  readonly value: A
}

/** By number or by name, and the first on Enter alone. Undefined on Ctrl-C. */
export const choose = Effect.fnUntraced(function* <A>(question: string, entries: ReadonlyArray<Entry<A>>) {
  const width = Math.max(...entries.map(({ name }) => name.length))
  const rows = entries.map(
    ({ name, detail = "" }, index) => `${String(index + 1).padStart(3)}  ${name.padEnd(width)}  ${detail}`,
  )
  yield* err(`${question}\n${rows.map((row) => `${row.trimEnd()}\n`).join("")}`)
  while (true) {
    const answer = yield* readLine("Number or name [1]: ", false)
    if (answer === undefined) return undefined
    const entry =
      entries.find(({ name }) => name.toLowerCase() === answer.toLowerCase()) ?? entries[Number(answer || 1) - 1]
    if (entry) return entry.value
    yield* err("That is none of them.\n")
  }
})
