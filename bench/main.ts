/** `npm run bench -- [SECTION...] [--rounds N] [--peer NAME=COMMAND]... [--prepare COMMAND] [--against BUILD]`. It needs Linux. */
import { cpus } from "node:os"
import { parseArgs } from "node:util"
import { compareBuilds } from "./against.ts"
import { comparePeers } from "./peers.ts"
import { sandbox } from "./sandbox.ts"
import { scale } from "./scale.ts"
import { sharing } from "./sharing.ts"
import { soak } from "./soak.ts"
import { undo } from "./undo.ts"

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    against: { type: "string" },
    peer: { type: "string", multiple: true, default: [] },
    prepare: { type: "string" },
    rounds: { type: "string", default: "5" },
  },
})

const sections = {
  peers: () => comparePeers({ peers: values.peer, prepare: values.prepare, rounds: Number(values.rounds) }),
  scale,
  undo: () => undo(Number(values.rounds)),
  sandbox: () => sandbox(Number(values.rounds)),
  sharing,
  soak,
}
const unknown = positionals.find((name) => !Object.hasOwn(sections, name))
if (unknown) throw new Error(`There is no section ${unknown}. There are: ${Object.keys(sections).join(", ")}.`)

console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}. The model is a stand-in on loopback that answers at once.`,
)
for (const name of positionals.length > 0 ? positionals : Object.keys(sections))
  await (values.against ? compareBuilds(name, values.against, Number(values.rounds)) : sections[name]())
