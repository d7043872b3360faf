import type { Page } from "playwright-core"
import { expect } from "vitest"
import { MAX_PHOTO_SIDE, MAX_PHOTOS } from "../../src/domain/limits.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { DESKTOP, PHONE } from "./chromium.ts"
import { button, message, say, shows, test, texts } from "./test.ts"

const begun = async (box: Sandbox) => {
  const editor = await box.editor()
  await editor.prompt("Begin.")
  return editor.sessionId
}

const picture = async (page: Page, width: number, height: number, mimeType: string) => {
  const url = await page.evaluate(
    ({ type, ...size }) => {
      const canvas = Object.assign(document.createElement("canvas"), size)
      canvas.getContext("2d").fillRect(0, 0, size.width / 2, size.height)
      return canvas.toDataURL(type)
    },
    { width, height, type: mimeType },
  )
  return { name: "picture", mimeType, buffer: Buffer.from(url.split(",")[1], "base64") }
}

const previews = (page: Page) => page.getByRole("list", { name: "Photos" }).locator("img")
const sizes = (page: Page) =>
  expect.poll(() => previews(page).evaluateAll((all) => all.map((one) => [one.naturalWidth, one.naturalHeight])))

test("a photo from the camera is scaled, outlasts a reload and reaches the model", async ({ box, visit }) => {
  const page = await visit({ session: await begun(box) })
  await shows(page, "Done.")
  const choose = async (source: string, file) => {
    await button(page, "Add photos").tap()
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, source).tap()])
    await chooser.setFiles(file)
    return chooser.element().getAttribute("capture")
  }
  expect(await choose("Library", await picture(page, 30, 20, "image/png"))).toBe(null)
  await sizes(page).toEqual([[30, 20]])
  expect(await choose("Camera", await picture(page, 4000, 3000, "image/jpeg"))).toBe("environment")
  await sizes(page).toHaveLength(2)
  await button(page, "Remove photo 1").tap()
  await page.reload()
  await sizes(page).toEqual([[MAX_PHOTO_SIDE, 0.75 * MAX_PHOTO_SIDE]])

  await button(page, "Send").tap()
  await texts(page.locator(".markdown")).toEqual(["Done.", "Done."])
  const sent = box.model.requests[1].messages.at(-1).content.filter(({ type }) => type === "image")
  expect(sent).toMatchObject([{ source: { media_type: "image/jpeg" } }])
  expect([await page.locator(".user img").count(), await previews(page).count()]).toEqual([1, 0])
})

test("photos are pasted and dropped, and what cannot be used is named", async ({ box, visit }) => {
  const page = await visit({ session: await begun(box), device: DESKTOP })
  await shows(page, "Done.")
  const png = { name: "a.png", bytes: [...(await picture(page, 8, 8, "image/png")).buffer] }
  const hand = (how: string, files: Array<typeof png>) =>
    message(page).evaluate(
      (field, given) => {
        const data = new DataTransfer()
        for (const { name, bytes } of given.files) data.items.add(new File([new Uint8Array(bytes)], name))
        field.dispatchEvent(
          given.how === "paste"
            ? new ClipboardEvent("paste", { bubbles: true, clipboardData: data })
            : new DragEvent("drop", { bubbles: true, dataTransfer: data }),
        )
      },
      { how, files },
    )
  await hand("paste", [png])
  await sizes(page).toHaveLength(1)
  await hand("drop", [{ name: "IMG_1.heic", bytes: [1, 2, 3] }, png])
  await sizes(page).toHaveLength(2)
  await texts(page.getByRole("alert")).toEqual([expect.stringMatching(/^IMG_1\.heic is not an image.*JPEG/)])
  await hand(
    "drop",
    Array.from({ length: MAX_PHOTOS }, () => png),
  )
  await texts(page.getByRole("alert")).toEqual([`A message takes up to ${MAX_PHOTOS} photos.`])
  await sizes(page).toHaveLength(MAX_PHOTOS)
})

test("@ completes a path in the middle of a message, and the file is attached", async ({ box, visit }) => {
  box.write("docs/my notes.txt", "The password is swordfish.\n")
  const page = await visit({ session: await begun(box), device: DESKTOP })
  const { keyboard } = page
  await shows(page, "Done.")
  await keyboard.type("Read now.")
  for (let left = 0; left < 4; left++) await keyboard.press("ArrowLeft")
  await keyboard.type("@note")
  await texts(page.getByRole("listbox", { name: "Files" }).getByRole("option")).toEqual(["my notes.txt docs/"])
  await keyboard.press("Tab")
  expect(await message(page).inputValue()).toBe('Read @"docs/my notes.txt" now.')
  await keyboard.press("Enter")
  await texts(page.locator(".markdown")).toEqual(["Done.", "Done."])
  expect(box.model.sent()).toContain("swordfish")
  await texts(page.locator(".attachment")).toEqual(["my notes.txt"])
})

test("the first line of pasted code keeps its indent", async ({ box, visit }) => {
  const page = await visit({ session: await begun(box) })
  await say(page, "\n    if (a)\n      b()\n")
  await texts(page.locator(".markdown")).toEqual(["Done.", "Done."])
  expect(box.model.requests[1].messages.at(-1).content.at(-1).text).toBe("    if (a)\n      b()")
})

test("the model's name can be read on a narrow phone", async ({ box, visit }) => {
  box.model.models = [{ id: "claude-other", display_name: "Claude Other 4.5 Long", type: "model" }]
  const page = await visit({ session: await begun(box), device: { ...PHONE, viewport: { width: 320, height: 640 } } })
  await page.getByLabel("Mode", { exact: true }).selectOption("bypassPermissions")
  await page.getByLabel("Model", { exact: true }).selectOption("claude-other")
  const labels = page.locator(".picker > span")
  await texts(labels).toEqual(["Bypass", "Claude Other 4.5 Long", "Effort"])
  expect(await labels.evaluateAll((all) => all.some((one) => one.scrollWidth > one.clientWidth))).toBe(false)
  const { x, width } = await labels.nth(1).boundingBox()
  expect(x + width).toBeLessThan(300)
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320)
})
