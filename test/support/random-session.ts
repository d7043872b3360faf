/** Plays a session that is the same for the same seed, and reduces what a client was sent to what it shows. */
import type { Editor } from "./editor.ts"
import { call, type Reply } from "./model-server.ts"
import { chooseModel } from "./providers.ts"
import type { Sandbox } from "./sandbox.ts"

/** Gives whole numbers below `bound`. */
export const dice = (seed: number) => {
  let state = seed
  return (bound: number) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0
    return Math.floor((state / 2 ** 32) * bound)
  }
}

const refusal = (message: string): Reply => ({ error: { status: 400, type: "invalid_request_error", message } })

/** Replies after which the turn goes on. */
const steps = (n: number, api: string): Array<Reply> => [
  { thinking: `Step ${n}.`, text: ["Looking ", "🙂"], ...call("read", { path: "notes.txt" }) },
  { thinking: "Two at once.", calls: ["notes.txt", "absent.txt"].map((path) => ({ name: "read", input: { path } })) },
  call("write", { path: `file-${n}.txt`, content: `é ${n}\n` }),
  call("bash", { command: `echo out ${n}; exit ${n % 2}` }),
  { calls: [{ name: "write", json: '{"path": "cut' }], stop: "max_tokens" },
  api === "messages"
    ? { text: "One moment.", stop: "pause_turn" }
    : { text: "One moment.", ...call("glob", { pattern: "*" }) },
  { error: { status: 529, headers: { "retry-after-ms": "1" } } },
]

const ENDINGS: Array<Reply> = [
  { thinking: "That is all.", text: ["Done", " — ", "naïvely."] },
  { text: "Nearly full.", inputTokens: 190_000 },
  { text: "I will not.", stop: "refusal" },
  {},
  { text: ["Half a "], breaks: "hang" },
  refusal("The credit balance is too low."),
]

/** With `apis`, which are among `APIS`, the turns go to each of them in rotation. */
export const playSession = async (box: Sandbox, editor: Editor, seed: number, turns: number, apis = []) => {
  const roll = dice(seed)
  box.write("notes.txt", "Some notes.\n")
  for (let turn = 0; turn < turns; turn++) {
    const { api = "messages", model } = apis[turn % apis.length] ?? {}
    if (model) await chooseModel(editor, model)
    if (roll(3) === 0) await editor.send("session/set_mode", { modeId: ["default", "acceptEdits", "plan"][roll(3)] })
    const ending = ENDINGS[roll(ENDINGS.length)]
    box.model.script = [...Array.from({ length: roll(3) }, () => steps(roll(1000), api)[roll(7)]), ending]
    const before = editor.text().length
    const result = editor.prompt(`Request ${turn}.`).catch((error) => {
      if (!error.message.includes("credit balance")) throw error
    })
    if (ending.breaks) {
      await editor.until(() => editor.text().slice(before).includes("Half a "))
      await editor.cancel()
    }
    await result
  }
}

/** The thread as a client draws it: runs of chunks joined, each card in its last state, the title and the meter. */
export const pictureOf = (editor: Editor, sessionId = editor.sessionId) => {
  const picture = { thread: [], title: undefined, usage: undefined }
  for (const { update } of editor.received("session/update").filter((params) => params.sessionId === sessionId)) {
    const { sessionUpdate: kind, ...fields } = update
    const last = picture.thread.at(-1)
    if (kind.endsWith("_chunk") && last?.kind === kind) last.text += update.content.text
    else if (kind.endsWith("_chunk")) picture.thread.push({ kind, text: update.content.text })
    else if (kind === "tool_call" || kind === "notice") picture.thread.push(fields)
    else if (kind === "tool_call_update")
      Object.assign(
        picture.thread.find(({ toolCallId }) => toolCallId === update.toolCallId),
        fields,
      )
    else if (kind === "usage_update") picture.usage = fields
    else if (kind === "session_info_update") picture.title = update.title ?? picture.title
  }
  return picture
}
