/** The results as Markdown. */
import { count, inert, oneLine } from "../src/domain/text.ts"
import type { Result } from "./run.ts"

type Results = ReadonlyArray<Result>
type Counted = "requests" | "uncounted" | "input" | "output" | "cacheable" | "failedCalls" | "questions"

const total = (results: Results, key: Counted): number => results.reduce((sum, result) => sum + result[key], 0)
const whole = (value: number): string => Math.round(value).toLocaleString("en")
const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`
const solved = (results: Results): string => `${results.filter((one) => one.solved).length} of ${results.length}`

const firstCall = (results: Results): string => {
  const times = results.flatMap(({ firstCallMs }) => firstCallMs ?? []).toSorted((a, b) => a - b)
  const median = times[times.length >> 1]
  return median === undefined ? "none" : `${seconds(median)} (${count(times.length, "run")})`
}

const ROWS: ReadonlyArray<readonly [string, (results: Results) => string]> = [
  ["Runs that solved their task", solved],
  ["Model requests", (results) => whole(total(results, "requests"))],
  ["Input tokens", (results) => whole(total(results, "input"))],
  ["Output tokens", (results) => whole(total(results, "output"))],
  [
    "Input that a cache could serve",
    (results) => `${whole((100 * total(results, "cacheable")) / Math.max(total(results, "input"), 1))}%`,
  ],
  ["Requests without a token count", (results) => whole(total(results, "uncounted"))],
  ["Failed tool calls", (results) => whole(total(results, "failedCalls"))],
  ["Questions asked", (results) => whole(total(results, "questions"))],
  ["Prompt to first tool call, median", firstCall],
  ["Runs stopped at a limit", (results) => whole(results.filter(({ ending }) => ending.endsWith(" limit")).length)],
  [
    "Runs that ended in an error",
    (results) => whole(results.filter(({ ending }) => ending.startsWith("error")).length),
  ],
]

export const progressLine = ({ agent, task, solved: isSolved, requests, ms, ending }: Result): string =>
  inert(
    `${agent} ${task}: ${isSolved ? "solved" : "not solved"}, ${count(requests, "request")}, ${seconds(ms)}, ${oneLine(ending, 200)}`,
  )

export const report = (results: Results): string => {
  const agents = [...new Set(results.map(({ agent }) => agent))]
  const line = (cells: ReadonlyArray<string>): string => `| ${cells.join(" | ")} |\n`
  const table = (corner: string, rows: typeof ROWS): string =>
    [
      [corner, ...agents],
      ["---", ...agents.map(() => "---")],
      ...rows.map(([name, cell]) => [
        name,
        ...agents.map((agent) => cell(results.filter((one) => one.agent === agent))),
      ]),
    ]
      .map(line)
      .join("")
  const tasks = [...new Set(results.map(({ task }) => task))]
  const byTask = tasks.map((task) => [task, (all: Results) => solved(all.filter((one) => one.task === task))] as const)
  return `${table("Totals", ROWS)}\n${table("Solved", byTask)}`
}
