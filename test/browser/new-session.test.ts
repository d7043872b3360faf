import { execFileSync } from "node:child_process"
import { mkdirSync } from "node:fs"
import { join } from "node:path"
import type { Page } from "playwright-core"
import { expect } from "vitest"
import { DESKTOP, PHONE } from "./chromium.ts"
import { button, gate, message, say, shows, test, texts } from "./test.ts"

const folder = (page: Page) => page.getByRole("combobox", { name: "Folder" })
const options = (page: Page) => texts(page.getByRole("listbox").locator(".title"))
const idOf = (page: Page) => new URL(page.url()).hash.slice(1)
const openDialog = async (page: Page) => {
  await page.locator(".projects :is(section, .blank)").first().waitFor()
  await button(page, "New session").click()
}
const fromMenu = async (page: Page, name: string) => {
  await button(page, "Session menu").click()
  await button(page, name).click()
  await page.getByRole("dialog", { name: `${name} this session` }).waitFor()
}

/** Reloads the page on a network that holds back each request for `method` until it is let go. */
const slowFor = async (page: Page, method: string) => {
  const [sent, answered, closed] = [gate(), gate(), gate()]
  await page.routeWebSocket(/acp/, (near) => {
    const far = near.connectToServer()
    near.onMessage((frame) => {
      if (!String(frame).includes(`"${method}"`)) return far.send(frame)
      near.onClose(closed.open)
      sent.open()
      void answered.wait().then(() => far.send(frame))
    })
  })
  await page.reload()
  return { sent: sent.wait, letGo: answered.open, closed: closed.wait }
}

test.for([
  ["a desktop", DESKTOP],
  ["a phone", PHONE],
] as const)("on %s, what is typed after Start goes into the message field", async ([, device], { box, visit }) => {
  const page = await visit({ device })
  await openDialog(page)
  await folder(page).fill(box.cwd)
  await button(page, "Start").click()
  await message(page).waitFor()
  await page.keyboard.type("fix the bug")
  expect([await message(page).inputValue(), await page.getByRole("dialog").count()]).toEqual(["fix the bug", 0])
})

test("Start and then Cancel on a slow network opens nothing", async ({ box, visit }) => {
  const page = await visit()
  const network = await slowFor(page, "session/new")
  await openDialog(page)
  await folder(page).fill(box.cwd)
  await button(page, "Start").tap()
  await network.sent()
  await button(page, "Cancel").tap()
  await network.closed()
  network.letGo()

  await openDialog(page)
  await page.getByRole("option", { name: "Parent folder" }).waitFor()
  expect([idOf(page), await message(page).count()]).toEqual(["", 0])
})

test("going to a session closes a dialog that it would hide", async ({ box, visit }) => {
  const editor = await box.editor()
  await editor.prompt("Begin.")
  const page = await visit()
  await openDialog(page)
  await page.evaluate((id) => (location.hash = id), editor.sessionId)
  await say(page, "Go on.")
  await shows(page, "Go on.")
})

test("a folder is picked from recent projects, or by browsing from one", async ({ box, visit }) => {
  for (const name of ["api", "web/src", ".hidden"]) mkdirSync(box.path(name), { recursive: true })
  box.write("notes.txt", "")
  await (await box.editor()).prompt()
  const page = await visit()
  await openDialog(page)
  await folder(page).fill("nowhere")
  await page.getByText("Give the folder's whole path").waitFor()
  await button(page, "Recent").tap()
  await page.getByRole("option").tap()
  expect(await folder(page).inputValue()).toBe(box.cwd)

  await button(page, "Browse").tap()
  await options(page).toEqual(["Parent folder", "api", "web"])
  await page.getByRole("option", { name: "web" }).tap()
  await options(page).toEqual(["Parent folder", "src"])
  await page.getByRole("option", { name: "Parent folder" }).tap()
  await page.getByRole("option", { name: "api" }).tap()
  await button(page, "Start").tap()
  await shows(page, box.path("api"))
})

test("a folder is completed from the keyboard, and ~ is the gateway's home", async ({ box, visit }) => {
  for (const name of ["Code/one", "code-old", ".config"]) mkdirSync(join(box.home, name), { recursive: true })
  const page = await visit({ device: DESKTOP })
  await openDialog(page)
  await page.keyboard.type("~/co")
  await options(page).toEqual(["Parent folder", "Code", "code-old"])
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key)
  await options(page).toEqual(["Parent folder", "one"])
  await folder(page).fill("~/.con")
  await options(page).toEqual(["Parent folder", ".config"])
  await folder(page).fill("~/missing/")
  await page.getByText("There is no such folder.").waitFor()
  await folder(page).fill("~/Code/one")
  await page.keyboard.press("Enter")
  await shows(page, join(box.home, "Code/one"))
})

test("a session starts in a worktree, and a folder that can have none says why", async ({ box, visit }) => {
  const page = await visit()
  await openDialog(page)
  await folder(page).fill(box.cwd)
  await page.getByLabel("In a worktree").check()
  await page.getByLabel("Worktree's name").fill("login")
  await button(page, "Start").tap()
  await texts(page.getByRole("alert")).toEqual([expect.stringContaining("repository")])

  const git = (...args: Array<string>) => execFileSync("git", args, { cwd: box.cwd, encoding: "utf8" })
  git("init", "-q")
  git("-c", "user.name=t", "-c", "user.email=t@example.test", "commit", "-q", "--allow-empty", "-m", "First")
  await button(page, "Start").tap()
  await texts(page.locator(".heading p")).toEqual([expect.stringContaining("tandem/login")])
  expect(git("worktree", "list")).toContain("[tandem/login]")
})

test("a session that an editor holds is renamed and forked from its menu", async ({ box, visit }) => {
  box.model.will("First answer.", "Second answer.")
  const editor = await box.editor()
  await editor.prompt("Begin.")
  const page = await visit({ session: editor.sessionId, device: DESKTOP })
  await shows(page, "First answer.")

  await fromMenu(page, "Rename")
  await page.keyboard.type(" ")
  await page.keyboard.press("Enter")
  await texts(page.getByRole("alert")).toEqual(["A title cannot be empty."])
  await page.getByRole("textbox", { name: "Title" }).fill("<b>Login</b>")
  await page.keyboard.press("Enter")
  await texts(page.locator(".heading h1")).toEqual(["<b>Login</b>"])
  await page.getByRole("link", { name: "<b>Login</b>" }).waitFor()
  expect(await page.evaluate(() => document.activeElement.ariaLabel)).toBe("Session menu")

  await fromMenu(page, "Fork")
  await button(page, "Fork").click()
  await expect.poll(() => idOf(page)).not.toBe(editor.sessionId)
  await shows(page, "First answer.")
  await say(page, "Go on.")
  await shows(page, "Second answer.")
  expect(box.read(box.logOf(idOf(page)))).toContain("Go on.")
  expect(box.read(box.logOf(editor.sessionId))).not.toContain("Go on.")
})

test("Fork and then Escape on a slow network stays in the session", async ({ box, visit }) => {
  const editor = await box.editor()
  await editor.prompt("Begin.")
  const page = await visit({ session: editor.sessionId, device: DESKTOP })
  const network = await slowFor(page, "session/fork")
  await shows(page, "Begin.")
  await fromMenu(page, "Fork")
  await button(page, "Fork").click()
  await network.sent()
  await page.keyboard.press("Escape")
  await network.closed()
  expect(idOf(page)).toBe(editor.sessionId)
})

test("a folder that is selected as the dialog opens stays selected, so typing replaces it", async ({ box, visit }) => {
  await (await box.editor()).prompt()
  const page = await visit()
  await page.locator(".projects section").waitFor()
  await button(page, "New session").evaluate(async (opener: HTMLElement) => {
    opener.click()
    await Promise.resolve()
    const field = document.querySelector<HTMLInputElement>(".folder-picker input")
    field.focus()
    field.select()
    for (let frame = 0; frame < 3; frame++) await new Promise((resolve) => requestAnimationFrame(resolve))
  })
  await page.keyboard.insertText("/elsewhere")
  expect(await folder(page).inputValue()).toBe("/elsewhere")
})
