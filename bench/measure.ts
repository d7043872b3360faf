/** Clocks, process statistics from /proc, and tables. */
import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { Sandbox } from "../test/support/sandbox.ts"

export type Figures = Record<string, number>

export const median = (values: ReadonlyArray<number>) => values.toSorted((a, b) => a - b)[values.length >> 1]

export const timed = async (job: () => unknown) => {
  const start = performance.now()
  await job()
  return performance.now() - start
}

export const medianOf = async (runs: number, sample: () => Promise<number>) => {
  const values = []
  while (values.length < runs) values.push(await sample())
  return median(values)
}

export const bareNode = (box: Sandbox) =>
  timed(() => once(spawn(process.execPath, ["-e", ""], { env: box.env }), "exit"))

/** A sandbox whose model neither checks nor keeps requests. */
export const inSandbox = async <A>(job: (box: Sandbox) => Promise<A>) => {
  const box = await Sandbox.create()
  box.model.strict = false
  return job(box).finally(() => box.dispose())
}

const proc = (path: string) => {
  try {
    return readFileSync(`/proc/${path}`, "utf8")
  } catch {
    return ""
  }
}

export const childrenOf = (pid: number): Array<number> =>
  (existsSync(`/proc/${pid}`) ? readdirSync(`/proc/${pid}/task`) : [])
    .flatMap((task) => proc(`${pid}/task/${task}/children`).match(/\d+/g) ?? [])
    .map(Number)
    .flatMap((child) => [child, ...childrenOf(child)])

const megabytes = (text: string, field: string) =>
  Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(text)?.[1] ?? 0) / 1024

export const treeMemory = (pid: number) =>
  [pid, ...childrenOf(pid)].reduce((sum, each) => sum + megabytes(proc(`${each}/smaps_rollup`), "Pss"), 0)
export const peakMemory = (pid: number) => megabytes(proc(`${pid}/status`), "VmHWM")
export const descriptors = (pid: number) => readdirSync(`/proc/${pid}/fd`).length

export const figure = (value: number) =>
  value >= 100 ? Math.round(value).toLocaleString("en") : Number(value.toPrecision(value >= 10 ? 3 : 2)).toString()

export const printTable = (title: string, [head, ...rows]: Array<Array<string | number>>) => {
  const line = (cells) => `| ${cells.map((cell) => (typeof cell === "number" ? figure(cell) : cell)).join(" | ")} |`
  console.log([`\n## ${title}\n`, line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n"))
}
