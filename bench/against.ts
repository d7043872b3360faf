/** This build beside another, such as a release. They take turns at each workload, and at going first. */
import { resolve } from "node:path"
import { COMMAND, type Sandbox } from "../test/support/sandbox.ts"
import { type Figures, inSandbox, median, printTable } from "./measure.ts"
import { basics } from "./peers.ts"
import { WORKLOADS } from "./scale.ts"
import { shared } from "./sharing.ts"
import { soaked } from "./soak.ts"
import { undoOutsideGit } from "./undo.ts"

type Workload = (box: Sandbox) => Promise<Figures>

/** What every release can do. */
const SECTIONS: Record<string, Array<Workload>> = {
  peers: [basics],
  scale: WORKLOADS.map(
    ([workload, size]) =>
      (box) =>
        workload(box, size * 10),
  ),
  undo: [undoOutsideGit],
  sharing: [shared],
  soak: [soaked],
}

const compare = async (workload: Workload, builds: Array<string>, rounds: number) => {
  const samples: Array<Array<Figures>> = [[], []]
  for (let round = 0; round < rounds; round++) {
    for (const side of round % 2 === 0 ? [0, 1] : [1, 0])
      samples[side].push(await inSandbox((box) => workload(Object.assign(box, { command: builds[side] }))))
  }
  return Object.keys(samples[0][0]).map((name) => {
    const [ours, theirs] = samples.map((figures) => median(figures.map((figure) => figure[name])))
    return [name, ours, theirs, (ours / theirs).toFixed(2)]
  })
}

export const compareBuilds = async (section: string, other: string, rounds: number) => {
  const rows = []
  for (const workload of SECTIONS[section] ?? [])
    rows.push(...(await compare(workload, [COMMAND, resolve(other)], rounds)))
  if (rows.length > 0)
    printTable(`${section}, medians of ${rounds} rounds`, [["", "This build", other, "Ratio"], ...rows])
}
