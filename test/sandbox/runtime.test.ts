import * as fs from "node:fs"
import { expect } from "vitest"
import { inOneSetup } from "../support/auto.ts"
import { bash } from "../support/calls.ts"
import { COMMAND } from "../support/sandbox.ts"

inOneSetup((test) => {
  // A copy of such a Node would lack its own libraries.
  test.skipIf(process.config.variables.node_shared)(
    "a Node that is installed under /tmp has its libraries in the sandbox, and nothing else beside them",
    async ({ box, onTestFinished }) => {
      const prefix = fs.mkdtempSync("/tmp/tandem-test-node-")
      onTestFinished(() => fs.rmSync(prefix, { recursive: true }))
      fs.chmodSync(prefix, 0o755)
      box.write(`${prefix}/lib/libnode.so`, "library")
      box.write(`${prefix}/notes`, "private")
      fs.cpSync(process.execPath, `${prefix}/bin/node`)
      box.model.will(bash(`cat ${prefix}/lib/libnode.so ${prefix}/notes`))
      const run = box.spawn(`${prefix}/bin/node`, [COMMAND, "-C", box.cwd, "-p", "Go."])
      run.stdin.end()
      expect(await run.ended).toBe(0)
      expect(box.model.results()[0].text).toMatch(/^library.*notes: No such file/)
    },
  )
})
