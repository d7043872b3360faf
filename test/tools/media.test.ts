/** Images are scaled to fit, and a PDF is a document or a plain refusal. */
import { PhotonImage } from "@silvia-odwyer/photon-node"
import { describe, expect } from "vitest"
import { failure, play, read, success } from "../support/calls.ts"
import { imagePart, pdf, png } from "../support/images.ts"
import { chooseModel, restart, setUpProviders } from "../support/providers.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const imagesSent = (box: Sandbox) =>
  [...box.model.sent().matchAll(/"data":"([^"]+)"/g)].map(([, data]) => PhotonImage.new_from_base64(data))

/** A JPEG of 32×16 whose top left quarter is white, with an EXIF orientation. */
const photo = (orientation: number) => {
  const pixels = Uint8Array.from({ length: 32 * 16 * 4 }, (_, at) => ((at >> 2) % 32 < 16 && at < 1024 ? 255 : 0))
  const jpeg = new PhotonImage(pixels, 32, 16).get_bytes_jpeg(90)
  const exif = `ffe10022457869660000 4d4d002a00000008 0001 0112000300000001000${orientation}0000 00000000`
  return Buffer.concat([jpeg.subarray(0, 2), Buffer.from(exif.replaceAll(" ", ""), "hex"), jpeg.subarray(2)])
}

test("a large image is scaled, from a prompt as from a result, and a bomb is not decoded", async ({ box }) => {
  const wide = Buffer.from(png(9, 9000), "base64")
  box.write("wide.png", wide)
  box.write("torn.png", wide.subarray(0, 45))
  box.write("bomb.png", Buffer.from(wide).fill(0x7f, 20, 24))
  const editor = await box.editor()
  await editor.prompt([imagePart(png(1, 4000))])
  expect(await play(box, editor, read("wide.png"), read("torn.png"), read("bomb.png"))).toEqual([
    success("scaled from 9000×1 to 2000×1"),
    success("it is damaged"),
    success("the limit is"),
  ])
  expect(imagesSent(box).map((image) => image.get_width())).toEqual([2000, 2000])
})

test("a photo is turned as its EXIF says", async ({ box }) => {
  const orientations = [3, 6, 7]
  await (await box.editor()).prompt(orientations.map((one) => imagePart(photo(one).toString("base64"))))
  const whiteCorner = (image: PhotonImage) => {
    const [width, pixels] = [image.get_width(), image.get_raw_pixels()]
    const corners = { topLeft: 0, topRight: width - 1, bottomLeft: 512 - width, bottomRight: 511 }
    return [width, ...Object.keys(corners).filter((name) => pixels[4 * corners[name]] > 128)]
  }
  expect(imagesSent(box).map(whiteCorner)).toEqual([
    [32, "bottomRight"],
    [16, "topRight"],
    [16, "bottomRight"],
  ])
})

describe.each([
  ["claude-opus-5-6", '"type":"document"'],
  ["openai/gpt-5", '"type":"input_file"'],
  ["openrouter/google/gemini-3-pro", '"type":"file"'],
])("%s", (model, kind) => {
  test("is sent PDFs, and goes on past one that it refuses and a model that takes none", async ({ box }) => {
    const at = (name: string) => ({ baseUrl: `${box.model.url}/${name}/v1`, apiKeyEnv: "PLAIN_KEY" })
    setUpProviders(box, {
      providers: { openai: at("openai"), openrouter: at("any"), plain: { api: "chat", ...at("plain") } },
    })
    const [good, bad] = [pdf(1, " ".repeat(9000)), pdf(2)].map((bytes) => bytes.toString("base64"))
    box.write("bad.pdf", pdf(2))
    box.model.unreadable.push(bad)
    const first = await box.editor()
    await chooseModel(first, model)
    await first.prompt([{ type: "resource", resource: { uri: "mem:good.pdf", blob: good } }])
    expect((await play(box, first, read("bad.pdf")))[0].text).toContain("pdftotext")
    expect(box.model.refusals.splice(0)).toHaveLength(1)
    expect(box.read(box.logOf(first.sessionId))).not.toContain(good)

    const editor = await restart(box, first)
    await chooseModel(editor, "plain/coder")
    expect((await play(box, editor, read("bad.pdf")))[0].text).toContain("not known to take PDFs")
    expect(box.model.sent()).not.toContain(good)
    await chooseModel(editor, model)
    await editor.prompt()
    expect([kind, good, bad].map((part) => box.model.sent().includes(part))).toEqual([true, true, false])
  })
})

test("a PDF that cannot be sent is refused with advice, and text that quotes a header is text", async ({ box }) => {
  const files = {
    "long.pdf": pdf(500),
    locked: pdf(1, "/Encrypt 9 0 R"),
    "late.PDF": `Some junk\n%PDF-1.4\n${"plain\n".repeat(5000)}`,
    "code.js": 'const header = "%PDF-1.4"',
  }
  for (const [name, content] of Object.entries(files)) box.write(name, content)
  const editor = await box.editor()
  await editor.prompt([{ type: "resource", resource: { uri: "mem:a", text: "%PDF-1.4\nRAW" } }])
  expect(await play(box, editor, ...Object.keys(files).map((name) => read(name)))).toEqual([
    failure("about 500 pages"),
    failure("encrypted"),
    failure("pdftotext"),
    success("const header"),
  ])
  expect(box.model.sent()).not.toContain("RAW")
})
