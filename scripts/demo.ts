/** Has the built command fix a failing test in a temporary project, driven over ACP as an editor would drive it. */
import { spawnSync } from "node:child_process"
import { inert } from "../src/domain/text.ts"
import { select } from "../test/support/editor.ts"
import { call } from "../test/support/model-server.ts"
import { Sandbox } from "../test/support/sandbox.ts"

const PROMPT = "A test fails in this project. Run `node --test`, find the bug and fix it."
const MODEL_VARIABLES = /^(ANTHROPIC_|HTTPS?_PROXY$|NO_PROXY$|NODE_EXTRA_CA_CERTS$)/i

const box = await Sandbox.create()
box.write("median.mjs", "export const median = (numbers) => numbers.toSorted()[numbers.length >> 1]\n")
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
  { text: "First, the failure.", ...call("bash", { command: "node --test" }) },
  call("read", { path: "median.mjs" }),
  {
    text: "`toSorted()` compares numbers as text, so 100 comes before 9.",
    ...call("edit", { path: "median.mjs", old_string: "toSorted()", new_string: "toSorted((a, b) => a - b)" }),
  },
  call("bash", { command: "node --test" }),
  "`median` now sorts by value, and the test passes.",
)

const print = (text: string): void => void process.stdout.write(inert(text))
print(
  hasKey
    ? "Model: the real one, with your key.\n"
    : "Model: SCRIPTED, since ANTHROPIC_API_KEY is not set. The command, the protocol and the tools are real.\n",
)
print(`Project: ${box.cwd}\n\n> ${PROMPT}\n\n`)

try {
  const editor = await box.editor({
    env: hasKey ? { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined, ...realModel } : {},
  })
  // The demo allows only what the job needs: edits in the project, and running its tests.
  editor.answers["session/request_permission"] = ({ toolCall: { kind, title, locations } }) => {
    const isAllowed =
      kind === "edit" ? locations[0].path.startsWith(`${box.cwd}/`) : /^node --test( 2>&1)?$/.test(title)
    print(`    asks permission: ${isAllowed ? "allowed" : "rejected"}\n`)
    return select(isAllowed ? "allow" : "reject")()
  }
  editor.on("message", ({ params: { update } = {} }) => {
    if (update?.sessionUpdate === "agent_message_chunk") print(update.content.text)
    if (update?.sessionUpdate === "tool_call") print(`\n  [${update.kind}] ${update.title}\n`)
    if (update?.status === "completed" || update?.status === "failed") print(`    ${update.status}\n\n`)
  })
  await editor.prompt(PROMPT)
  const passes = spawnSync(process.execPath, ["--test"], { cwd: box.cwd, env: box.env }).status === 0
  print(`\n\nmedian.mjs is now:\n  ${box.read("median.mjs")}\nThe test ${passes ? "passes" : "still fails"}.\n`)
  process.exitCode = passes ? 0 : 1
} catch (error) {
  print(`\n${String(error)}\n`)
  process.exitCode = 1
} finally {
  await box.dispose()
}
