import { expect } from "vitest"
import { inOneSetup } from "../support/auto.ts"

inOneSetup((test) => {
  test("doctor finds that a working sandbox works", async ({ box }) => {
    expect((await box.finish(["doctor"])).out).toMatch(/^ok +sandbox: it stopped a write, a read and a connection/m)
  })
})
