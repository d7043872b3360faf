import { rmSync } from "node:fs"
import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

test("every tool says that the session's folder is gone, and none brings it back", async ({ box }) => {
  const editor = await box.editor({ args: ["--yes"] })
  rmSync(box.cwd, { recursive: true })
  box.model.will(call("write", { path: "a", content: "" }), call("read", { path: "a" }), call("glob", { pattern: "*" }))
  await editor.prompt()
  expect(box.model.results()).toEqual(
    Array(3).fill({ failed: true, text: expect.stringContaining("no longer exists") }),
  )
  expect(box.exists(".")).toBe(false)
})

test("a data folder that cannot be made is an error that names it", async ({ box }) => {
  await expect(box.editor({ env: { XDG_DATA_HOME: "/proc/no/such" } })).rejects.toThrow("/proc/no/such")
})
