/** Large inputs under a small heap. An agent that holds too much dies, and one that is quadratic times the test out. */
import * as fs from "node:fs"
import { expect } from "vitest"
import { MAX_REQUEST_IMAGE_CHARS } from "../../src/domain/limits.ts"
import { edit, failure, play, read, success, write } from "../support/calls.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { logText, plantLog } from "../support/stored-sessions.ts"
import { test } from "../support/test.ts"

const heap = (megabytes: number) => ({ args: ["--yes"], env: { NODE_OPTIONS: `--max-old-space-size=${megabytes}` } })
const ALL = { replace_all: true }

test("edits of repetitive text end, and a result that is too large is never made", async ({ box }) => {
  box.write("digits", "0,".repeat(4_000_000))
  box.write("lines", "\n\r\n".repeat(1_000_000))
  const results = await play(
    box,
    await box.editor(heap(256)),
    edit("digits", `${"0,".repeat(20_000)}1,${"0,".repeat(20_000)}`, "x"),
    edit("digits", ",", "x\n".repeat(500), ALL),
    edit("digits", ",", ";", ALL),
    edit("lines", "\n\n", "a\nb\n", ALL),
    write("lines", "c\n".repeat(2_000_000)),
  )
  expect(results).toEqual([failure("not found"), failure("over the limit"), success(), success(), success()])
  expect(box.read("lines") === "c\nc\r\n".repeat(1_000_000)).toBe(true)
})

const IMAGES = 40
const IMAGE_HEAP = heap(160)
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
const image = (n: number) => Buffer.concat([Buffer.from(PIXEL, "base64"), Buffer.alloc(3_700_000, n)])

/** The model was last sent the newest image, within the limit, and a note for the others. */
const expectNewestImages = (box: Sandbox) => {
  const sent = box.model.sent()
  expect(sent.length).toBeLessThan(MAX_REQUEST_IMAGE_CHARS + 100_000)
  expect([image(IMAGES - 1).toString("base64"), "An image was left out"].map((part) => sent.includes(part))).toEqual([
    true,
    true,
  ])
}

test("a session with more in images than memory holds goes on, loads, and is exported and compacted", async ({
  box,
}) => {
  const names = Array.from({ length: IMAGES }, (_, n) => `${n}.png`)
  names.forEach((name, n) => box.write(name, image(n)))
  const first = await box.editor(IMAGE_HEAP)
  await play(box, first, { calls: names.flatMap((name) => read(name).calls) })
  expectNewestImages(box)
  first.agent.stdin.end()
  await first.agent.ended

  const second = await box.editor({ ...IMAGE_HEAP, session: { sessionId: first.sessionId } })
  expect(second.cards()).toHaveLength(IMAGES)
  expect(await second.prompt()).toBe("end_turn")
  expectNewestImages(box)
  for (const command of ["/export", "/compact"]) expect(await second.prompt(command)).toBe("end_turn")
})

test("so does one whose log of format 1 has the images in its records", async ({ box }) => {
  const sessionId = plantLog(box, logText({ _tag: "Opened", format: 1, cwd: box.cwd }))
  for (let n = 0; n < IMAGES; n++) {
    const data = image(n).toString("base64")
    const turn = logText(
      { _tag: "Prompted", prompt: [{ type: "image", mimeType: "image/png", data }], from: "editor" },
      {
        _tag: "Told",
        blocks: [{ type: "image", source: { type: "base64", media_type: "image/png", data } }],
        request: true,
      },
      { _tag: "Replied", blocks: [{ type: "text", text: "Seen." }] },
      { _tag: "TurnEnded", stop: "end_turn" },
    )
    fs.appendFileSync(box.logOf(sessionId), turn)
  }
  const editor = await box.editor({ ...IMAGE_HEAP, session: { sessionId } })
  expect(editor.updates("user_message_chunk").filter(({ content }) => content.data?.length > 4e6)).toHaveLength(IMAGES)
  expect(await editor.prompt()).toBe("end_turn")
  expectNewestImages(box)
})
