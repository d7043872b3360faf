import { test as base, expect, vi } from "vitest"
import { isAlive, Sandbox } from "./sandbox.ts"

/** A test in a fresh sandbox. It fails if the API would have refused a request, or an editor got invalid ACP. */
export const test = base.extend<{ box: Sandbox }>({
  // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
  box: async ({}, use) => {
    const box = await Sandbox.create()
    await use(box)
    await box.dispose()
    expect(box.model.refusals).toEqual([])
    expect(box.editors.flatMap((editor) => editor.faults)).toEqual([])
  },
})

/** Waits for something that announces itself by no event, such as a file or the death of a grandchild. */
export const eventually = <A>(check: () => A) => vi.waitUntil(check, { timeout: 15_000, interval: 10 })

/** The pid that a command writes into the file `name`. */
export const pidIn = (box: Sandbox, name: string): Promise<number> =>
  eventually(() => box.exists(name) && Number(box.read(name)))

export const death = (pid: number) => eventually(() => !isAlive(pid))
