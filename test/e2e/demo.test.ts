/** `npm run demo`, on its scripted model. */
import { execFile } from "node:child_process"
import { chmodSync, readFileSync } from "node:fs"
import { promisify } from "node:util"
import { expect } from "vitest"
import { has, succeeds, TRY_BUBBLEWRAP } from "../support/requirements.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

/** Rejects unless the demo exits with 0. It is given no key. */
const demo = async (box: Sandbox, PATH = process.env.PATH) => {
  const args = ["scripts/run.mjs", "scripts/demo.ts"]
  return (await promisify(execFile)(process.execPath, args, { env: { PATH, HOME: box.home } })).stdout
}

test.skipIf(!has("a bubblewrap that works", succeeds(...TRY_BUBBLEWRAP)))(
  "the demo does its task with no question, takes it back, and prints what the README quotes",
  async ({ box }) => {
    const printed = await demo(box)
    expect(printed).toContain("Model: SCRIPTED")
    expect(printed).toContain("Tandem asked 0 questions.")
    expect(printed).toContain("Checked: every file is back")

    const [, excerpt] = /^```text\n([^]*?)^```/m.exec(readFileSync("README.md", "utf8"))
    for (const passage of excerpt.split("…\n")) expect(printed).toContain(passage)
  },
)

test.skipIf(process.platform !== "linux")(
  "where the sandbox does not work, the demo says so and runs to its end",
  async ({ box }) => {
    box.write("bin/bwrap", "#!/bin/sh\nexit 1\n")
    chmodSync(box.path("bin/bwrap"), 0o755)
    const printed = await demo(box, `${box.path("bin")}:${process.env.PATH}`)
    expect(printed).toContain("The sandbox does not work here")
    expect(printed).not.toContain("[sandbox]")
    expect(printed).toContain("Tandem asked 3 questions.")
    expect(printed).toContain("Checked: every file is back")
  },
)
