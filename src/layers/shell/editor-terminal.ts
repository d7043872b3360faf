/** With `"shell": "editor"`, a command runs in a terminal of the editor's. */
import { Effect, type Scope } from "effect"
import { clip, inert, settled } from "../../domain/text.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { onRealClock } from "../../services/real-clock.ts"
import type { RunningCommand } from "../../services/session/shell.ts"
import { ToolError } from "../../services/tool-error.ts"
import { type Conversation, record } from "../../services/turn/conversation.ts"
import { SECRET_VARIABLES } from "../system/host.ts"
import type { Launch } from "./launch.ts"
import { UNATTENDED_IN_TERMINAL } from "./variables.ts"

const OVERLAP_CHARS = 1000
/** An editor does not say when its terminal has printed something. */
const POLL_MS = 200

/** What `now` adds to `before`. An editor drops the start of a long output, so the place is found by its text. */
const addedTo = (before: string, now: string): string => {
  if (now.startsWith(before)) return now.slice(before.length)
  const end = before.slice(-OVERLAP_CHARS)
  const at = now.lastIndexOf(end)
  return at < 0 ? now : now.slice(at + end.length)
}

export const inEditor = Effect.fnUntraced(function* (
  frontEnd: FrontEnd,
  open: NonNullable<FrontEnd["openTerminal"]>,
  { line, id, cwd, keys, maxChars }: Launch,
  release: Effect.Effect<void>,
): Effect.fn.Return<RunningCommand, { readonly message: string }, Conversation | Scope.Scope> {
  const withheld = [...SECRET_VARIABLES, ...Object.keys(keys).filter((name) => keys[name] === undefined)]
  const env = { ...UNATTENDED_IN_TERMINAL, ...Object.fromEntries(withheld.map((name) => [name, ""])) }
  const terminal = yield* open(line, cwd, env)
  yield* record({ _tag: "CallHosted", id, frontEnd: frontEnd.id, terminal: terminal.id })

  let output = ""
  let collected = ""
  let isOver = false
  const refresh = Effect.suspend(() =>
    isOver ? Effect.void : Effect.ignore(Effect.map(terminal.output, (all) => (output = all))),
  )
  const finish = Effect.andThen(
    Effect.sync(() => (isOver = true)),
    release,
  )
  return {
    exit: terminal.exit.pipe(
      Effect.tap(refresh),
      Effect.tap(finish),
      Effect.mapError(({ message }) => new ToolError({ message })),
    ),
    latest: Effect.succeed(""),
    collect: Effect.map(refresh, () => {
      const added = addedTo(collected, output)
      collected = output
      return clip(settled(added), maxChars - 500)
    }),
    printed: Effect.fnUntraced(function* (text, among) {
      if (among === "new") return yield* Effect.never
      do yield* Effect.andThen(onRealClock(Effect.sleep(POLL_MS)), refresh)
      while (!inert(addedTo(collected, output)).includes(text))
    }),
    type: undefined,
    kill: Effect.suspend(() =>
      isOver ? Effect.void : Effect.all([terminal.kill, Effect.timeoutOption(refresh, 500), finish]),
    ),
  }
})
