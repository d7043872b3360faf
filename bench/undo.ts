/** What `/undo` adds to a turn in a large project, against `git status` in the same one. */
import { execFileSync } from "node:child_process"
import { setTimeout as sleep } from "node:timers/promises"
import type { Sandbox } from "../test/support/sandbox.ts"
import { startSession } from "./client.ts"
import { type Figures, inSandbox, median, printTable, timed } from "./measure.ts"
import { cancel, run } from "./workloads.ts"

const FILES = 50_000

const git = (box: Sandbox, ...args: Array<string>) =>
  execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b.test", "-c", "gc.auto=0", ...args], {
    cwd: box.cwd,
    env: box.env,
  })

/** Each round is a new process, and times `git status` just before it. */
const measure = async (box: Sandbox, rounds: number) => {
  const samples: Record<string, Array<number>> = {}
  const note = (name: string, time: number) => (samples[name] ??= []).push(time)
  for (let round = 0; round < rounds; round++) {
    if (box.exists(".git")) note("`git status`", await timed(() => git(box, "status")))
    const agent = await startSession(box)
    const turn = (command: string) => timed(() => (box.model.will(run(command)), agent.prompt()))
    await agent.prompt()
    note("A session's first turn with a command", await turn(`echo > new${round}`))
    for (let later = 0; later < 3; later++) note("A later one", await turn(`echo ${later} > new${round}`))
    note(
      "A later one that changes a file of the project's",
      await turn(`echo more >> src/${round}/${round}/file${round}.ts`),
    )
    note("`/undo` of that", await timed(() => agent.prompt("/undo")))
    note("A cancel", await cancel(box, agent))
    await agent.stop()
  }
  return Object.entries(samples).map(([name, times]) => [name, median(times)] as const)
}

const fill = async (box: Sandbox) => {
  box.write(".gitignore", "node_modules\ndist/\n*.log\n.env*\ncoverage/\n")
  for (let n = 0; n < FILES; n++)
    box.write(`src/${n % 50}/${n % 1000}/file${n}.ts`, `export const value = ${n}\n`.repeat(100))
  // Files written in the last moments are read again at every snapshot.
  await sleep(2500)
}

/** A build's first use of each chunk fills its compile cache, and the medians of `undo` leave that out too. */
const fillCompileCache = async (box: Sandbox) => {
  box.write("old", "text\n")
  const agent = await startSession(box)
  box.model.will(run("echo more >> old"))
  await agent.prompt()
  await agent.prompt("/undo")
  await agent.stop()
}

export const undoOutsideGit = async (box: Sandbox): Promise<Figures> => {
  await fillCompileCache(box)
  await fill(box)
  return Object.fromEntries(await measure(box, 1))
}

export const undo = (rounds: number) =>
  inSandbox(async (box) => {
    await fill(box)
    const outside = new Map(await measure(box, rounds))
    for (const args of [
      ["init", "--quiet"],
      ["add", "."],
      ["commit", "--quiet", "-m", "One"],
      ["repack", "-adq"],
    ])
      git(box, ...args)
    // Git reads a file again for as long as it is no older than the index.
    await sleep(1500)
    git(box, "status")
    const inside = await measure(box, rounds)
    printTable(`Undo, in ${FILES.toLocaleString("en")} files of 2 KB`, [
      ["", "In git (ms)", "÷ `git status`", "Outside git (ms)"],
      ...inside.map(([name, time]) => [name, time, time / inside[0][1], outside.get(name) ?? ""]),
    ])
  })
