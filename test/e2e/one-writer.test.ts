import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { expect } from "vitest"
import type { Sandbox } from "../support/sandbox.ts"
import { eventually, test } from "../support/test.ts"

const held = async (box: Sandbox) => {
  const holder = await box.editor()
  await holder.prompt("First.")
  const { sessionId } = holder
  const link = (n: number) => join(dirname(box.logOf(sessionId)), `holder.${n}`)
  const relink = (target: string) => (fs.rmSync(link(1)), fs.symlinkSync(target, link(1)))
  return { holder, link, relink, socket: fs.readlinkSync(link(1)), load: () => box.editor({ session: { sessionId } }) }
}

test("a holder whose socket's file is gone is named, and its session opens once it has let go", async ({ box }) => {
  const { holder, socket, load } = await held(box)
  fs.rmSync(dirname(socket), { recursive: true })
  await expect(load()).rejects.toMatchObject({
    message: expect.stringContaining(`pid ${holder.agent.pid}`),
    data: { reason: "held_elsewhere" },
  })
  expect(await holder.prompt()).toBe("end_turn")

  await holder.send("session/close")
  expect(await (await load()).prompt()).toBe("end_turn")
})

test("a holder that knows the data folder by another path is found", async ({ box }) => {
  const { holder, link, relink, socket, load } = await held(box)
  relink(socket.replace(box.home, join(box.root, "mounted-elsewhere")))
  // Stopped, the holder does not notice that its link was rewritten.
  holder.agent.kill("SIGSTOP")
  await expect(load()).rejects.toMatchObject({ data: { reason: "holder_silent" } })
  expect(fs.lstatSync(link(2), { throwIfNoEntry: false })).toBeUndefined()
})

test("a dead holder's session opens though its pid is in use again", async ({ box }) => {
  const { holder, relink, socket, load } = await held(box)
  holder.agent.kill("SIGKILL")
  await holder.agent.ended
  relink(join(dirname(socket), `${process.pid}-0123456789`))
  expect(await (await load()).prompt()).toBe("end_turn")
})

test("a holder that was taken for dead writes no more, and joins the new one", async ({ box }) => {
  const { holder, link, load } = await held(box)
  holder.agent.kill("SIGSTOP")
  fs.symlinkSync(join(box.root, "1-on-another-machine"), link(2))
  const second = await load()
  const log = box.read(box.logOf(holder.sessionId))
  const late = holder.prompt("LATE").catch(() => "refused")
  holder.agent.kill("SIGCONT")
  // The prompt is refused, unless the old holder has become a relay by then.
  if ((await late) === "refused") expect(box.read(box.logOf(holder.sessionId))).toBe(log)
  else await second.until(() => second.text("user_message_chunk").includes("LATE"))

  box.model.will("From the second.")
  await second.prompt()
  await eventually(() => holder.text().includes("From the second."))
  expect(await holder.prompt()).toBe("end_turn")
})
