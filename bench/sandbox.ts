/** What the sandbox adds to a command. It needs bubblewrap. */
import { execFileSync } from "node:child_process"
import type { Sandbox } from "../test/support/sandbox.ts"
import { startAgent } from "./client.ts"
import { inSandbox, median, printTable, treeMemory } from "./measure.ts"
import { echoStep, run, stepGaps } from "./workloads.ts"

const FOLDERS = [0, 1000]

/** The plain commands are not asked about either, so the sandbox is all that differs. */
const measure = async (box: Sandbox, mode: string) => {
  const agent = await startAgent(box, [process.execPath, box.command, "--acp", "--mode", mode])
  await agent.open(box.cwd)
  const [first] = await stepGaps(box, agent, [run(mode === "auto" ? "test $TMPDIR = /tmp" : "true")])
  const step = await echoStep(box, agent, 21)
  const memory = treeMemory(agent.process.pid)
  await agent.stop()
  return [step, first, memory]
}

export const sandbox = async (rounds: number) => {
  const rows = []
  for (const folders of FOLDERS) {
    await inSandbox(async (box) => {
      execFileSync("git", ["init", "--quiet"], { cwd: box.cwd, env: box.env })
      for (let n = 0; n < folders; n++) box.write(`src/${n % 30}/${n}/index.ts`, "")
      const samples = { bypassPermissions: [], auto: [] }
      for (let round = 0; round < rounds; round++)
        for (const [mode, taken] of Object.entries(samples)) taken.push(await measure(box, mode))
      const names = [
        `A step around \`echo\`, among ${folders} folders (ms)`,
        "A session's first command (ms)",
        "Memory, PSS (MB)",
      ]
      for (const [index, name] of names.slice(0, folders === 0 ? 3 : 1).entries()) {
        const [plain, inside] = Object.values(samples).map((taken) => median(taken.map((sample) => sample[index])))
        rows.push([name, plain, inside, inside - plain])
      }
    })
  }
  printTable("The sandbox", [["", "Plain", "Sandboxed", "Added"], ...rows])
}
