import * as fs from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { MAX_UNPROMPTED_SESSIONS } from "../../src/domain/limits.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { eventually, test } from "../support/test.ts"

const namesIn = (box: Sandbox, folder: string) => fs.readdirSync(join(box.home, ".local/share/tandem", folder))

test.for(["exits", "is killed"])(
  "sessions without a prompt do not pile up when their agent %s",
  async (how, { box }) => {
    const editor = await box.editor()
    const prompted = editor.sessionId
    await editor.prompt()
    for (let made = 0; made < MAX_UNPROMPTED_SESSIONS + 5; made++) await editor.open({ cwd: box.cwd })
    if (how === "exits") editor.agent.stdin.end()
    else editor.agent.kill("SIGKILL")
    await editor.agent.ended

    const next = await box.editor()
    await eventually(() => namesIn(box, "sessions").length === 2)
    expect(await next.prompt()).toBe("end_turn")
    expect(namesIn(box, "sessions").toSorted()).toEqual([prompted, next.sessionId].toSorted())
    expect(namesIn(box, "unprompted")).toHaveLength(MAX_UNPROMPTED_SESSIONS)
  },
)

test("an editor that restarts loads its empty thread, with its mode", async ({ box }) => {
  const first = await box.editor()
  await first.send("session/set_mode", { modeId: "plan" })
  first.agent.stdin.end()
  await first.agent.ended
  expect(namesIn(box, "sessions")).toEqual([])

  const second = await box.editor({ session: { sessionId: first.sessionId } })
  expect(second.session.modes.currentModeId).toBe("plan")
  expect(await second.prompt()).toBe("end_turn")
  expect(namesIn(box, "unprompted")).toEqual([])
})
