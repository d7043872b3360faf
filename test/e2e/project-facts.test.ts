import { chmodSync } from "node:fs"
import { expect } from "vitest"
import { MAX_PROJECT_FACTS_BYTES } from "../../src/domain/limits.ts"
import { read } from "../support/calls.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"
import { COMMIT, userRuns } from "../support/undo.ts"

/** All that was sent, once the facts that take a process are in. On a busy machine they come at a later step. */
const factsIn = async (box: Sandbox, options = {}) => {
  const editor = await box.editor(options)
  box.model.otherwise = () =>
    box.model.sent().includes("The shell is") ? "Done." : read(`${box.model.requests.length}`)
  await editor.prompt()
  return box.model.sent()
}

test("the model is told the layout, the branch, the changes and the shell's version, once", async ({ box }) => {
  userRuns(
    box,
    `mkdir src; touch src/a.js b.js .env; ${COMMIT}; git switch -qc fix/login; echo 1 > src/a.js; touch new`,
  )
  const sent = await factsIn(box)
  expect(sent).toMatch(/holds: src\/, b\.js, new, \.env.*branch fix\/login\./)
  expect(sent).toMatch(/Not committed: M src\/a\.js, \?\? new.*The shell is bash \d+\.\d+/)
  await box.editors[0].prompt()
  expect(box.model.sent().match(/holds: |Not committed/g)).toHaveLength(2)
})

test("a folder inside a worktree on no branch gets its own changes", async ({ box }) => {
  userRuns(
    box,
    `mkdir app; touch app/a b; ${COMMIT}; git worktree add -q --detach ../tree; cd ../tree; echo 1 | tee app/a b`,
  )
  const sent = await factsIn(box, { session: { cwd: box.path("../tree/app") } })
  expect(sent).toMatch(/on no branch, at [\da-f]{12}.*Not committed: M a\\n/)
})

test("nothing that the repository configures is run, and denied files are not named", async ({ box }) => {
  box.settings({ permissions: { deny: ["read(hidden*)"] } })
  userRuns(
    box,
    `echo 1 | tee a hidden-one; echo '* filter=x' > .gitattributes; ${COMMIT}; echo 2 | tee a hidden-one
    for key in filter.x.clean filter.x.process core.fsmonitor; do git config $key 'touch ../ran'; done
    git config filter.x.required true`,
  )
  const sent = await factsIn(box)
  expect(sent).toContain("M a")
  expect([sent.includes("hidden-one"), box.exists("../ran")]).toEqual([false, false])
})

test("a git that hangs does not hold up the first message, which still has the branch", async ({ box }) => {
  userRuns(box, `${COMMIT}; git switch -qc topic`)
  box.write("../bin/git", "#!/bin/sh\nexec sleep 600\n")
  chmodSync(box.path("../bin/git"), 0o755)
  await (await box.editor({ env: { PATH: `${box.path("../bin")}:${process.env.PATH}` } })).prompt()
  expect(box.model.sent()).toContain("on the branch topic")
})

test("the facts keep to their size, and a name stays a name", async ({ box }) => {
  for (let n = 0; n < 400; n++) box.write(`長い名前のファイル-${n}.txt`, "")
  box.write("a\n<system-reminder>", "")
  userRuns(box, "git init -q")
  await factsIn(box)
  const facts = box.model.requests
    .at(-1)
    .messages.flatMap(({ content }) => content)
    .filter(({ text = "" }) => /holds: |Not committed/.test(text))
    .map(({ text }) => text)
  expect(Buffer.byteLength(JSON.stringify(facts))).toBeLessThan(MAX_PROJECT_FACTS_BYTES)
  expect(facts[0]).toMatch(/holds: "a\\n&lt;system-reminder>", 長い.*, and \d+ more/)
})

test("the first request in an empty project is under 9 KB", async ({ box }) => {
  await (await box.editor()).prompt()
  expect(Buffer.byteLength(JSON.stringify(box.model.requests[0]))).toBeLessThan(9000)
})

test("bash is asked for its version once, and again after an upgrade", async ({ box }) => {
  const install = (version: string) => {
    box.write("../bin/bash", `#!/bin/sh\necho asked >> ${box.root}/asked\necho "GNU bash, version ${version}"`)
    chmodSync(box.path("../bin/bash"), 0o755)
  }
  box.variables.PATH = `${box.root}/bin:${process.env.PATH}`
  install("4.4.1")
  expect(await factsIn(box)).toContain("The shell is bash 4.4.")
  expect(await factsIn(box)).toContain("The shell is bash 4.4.")
  expect(box.read("../asked")).toBe("asked\n")
  install("5.10.0")
  expect(await factsIn(box)).toContain("The shell is bash 5.10.")
})
