/**
 * Gives the built command a task in `auto` mode in a temporary project, then `/diff` and `/undo`, over ACP as an editor
 * would. Each line that starts with "Checked" comes from the project's files, and not from what the agent says of them.
 */
import { spawnSync } from "node:child_process"
import { readdirSync, statSync } from "node:fs"
import { isDeepStrictEqual } from "node:util"
import { count, inert } from "../src/domain/text.ts"
import { select } from "../test/support/editor.ts"
import { call } from "../test/support/model-server.ts"
import { Sandbox } from "../test/support/sandbox.ts"

const TASK = "Fix the failing test, and delete median.bak."
const MODEL_VARIABLES = /^(ANTHROPIC_|HTTPS?_PROXY$|NO_PROXY$|NODE_EXTRA_CA_CERTS$)/i
/** Without a sandbox Tandem asks before each command. The demo then allows these, and nothing else. */
const NEEDED_COMMANDS = /^(node --test( 2>&1)?|rm (-f )?median\.bak)$/

const box = await Sandbox.create()
box.write("median.mjs", "export const median = (xs) => xs.toSorted()[xs.length >> 1]\n")
box.write("median.bak", "An old draft.\n")
box.write(
  "median.test.mjs",
  `import assert from "node:assert/strict"
import test from "node:test"
import { median } from "./median.mjs"

test("the median of 9, 10 and 100 is 10", () => assert.equal(median([100, 9, 10]), 10))
`,
)

const hasKey = Boolean(process.env.ANTHROPIC_API_KEY || process.env.ANTHROPIC_AUTH_TOKEN)
const realModel = Object.fromEntries(Object.entries(process.env).filter(([name]) => MODEL_VARIABLES.test(name)))
box.model.will(
  call("bash", { command: "node --test" }),
  call("read", { path: "median.mjs" }),
  call("edit", { path: "median.mjs", old_string: "toSorted()", new_string: "toSorted((a, b) => a - b)" }),
  call("bash", { command: "rm median.bak" }),
  call("bash", { command: "node --test" }),
  "`toSorted()` compared the numbers as text. It now sorts by value.",
)

let isAtLineStart = true
const print = (text: string): void => {
  process.stdout.write(inert(text))
  if (text) isAtLineStart = text.endsWith("\n")
}
const printLine = (line: string): void => print(`${isAtLineStart ? "" : "\n"}${line}\n`)

const testPasses = (): boolean => spawnSync(process.execPath, ["--test"], { cwd: box.cwd, env: box.env }).status === 0

/** Every name in the project, with its mode and, for a file, its bytes. */
const projectFiles = () =>
  readdirSync(box.cwd, { recursive: true, encoding: "utf8" })
    .toSorted()
    .map((name) => {
      const stats = statSync(box.path(name))
      return { name, mode: stats.mode, bytes: stats.isFile() ? box.read(name, "base64") : undefined }
    })

printLine(
  hasKey
    ? "Model: the real one, with your key."
    : "Model: SCRIPTED, since ANTHROPIC_API_KEY is not set. The command, the protocol and the tools are real.",
)
printLine(`Running tandem --acp --mode auto in ${box.cwd}`)

try {
  const editor = await box.editor({
    args: ["--mode", "auto"],
    capabilities: { session: { notices: {} } },
    env: hasKey ? { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined, ...realModel } : {},
  })
  editor.answers["session/request_permission"] = ({ toolCall: { rawInput, title } }) => {
    const isAllowed = NEEDED_COMMANDS.test(rawInput?.command ?? "") && !rawInput.unsandboxed
    printLine(`  ? Tandem asks, and the demo ${isAllowed ? "allows" : "rejects"}: ${title}`)
    return select(isAllowed ? "allow" : "reject")()
  }
  editor.on("message", ({ params: { update } = {} }) => {
    if (update?.sessionUpdate === "agent_message_chunk") print(update.content.text.replace(/^```\w*\n?/gm, ""))
    if (update?.sessionUpdate === "notice") printLine(`  ! ${update.title}`)
    if (update?.toolCallId && (update.status === "completed" || update.status === "failed")) {
      const { title } = editor.cards().find(({ toolCallId }) => toolCallId === update.toolCallId)
      printLine(`  ${update.status === "completed" ? "✓" : "✗"} ${title}`)
    }
  })
  const send = (prompt: string) => {
    printLine(`\n> ${prompt}`)
    return editor.prompt(prompt)
  }

  const before = projectFiles()
  await send(TASK)
  const isDone = testPasses() && !box.exists("median.bak")
  const outcome = isDone ? "the test passes, and median.bak is gone" : "the task is NOT done"
  printLine(`Checked: ${outcome}. Tandem asked ${count(editor.questions().length, "question")}.`)

  await send("/diff")
  await send("/undo")
  const isBack = isDeepStrictEqual(projectFiles(), before)
  printLine(`Checked: ${isBack ? "every file is back, byte for byte" : "the files are NOT as they were"}.`)
  process.exitCode = isDone && isBack ? 0 : 1
} catch (error) {
  printLine(String(error))
  process.exitCode = 1
} finally {
  await box.dispose()
}
