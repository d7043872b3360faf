import { expect } from "vitest"
import { select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { button, gate, test, texts } from "./test.ts"

const open = async (box, visit, ...replies) => {
  box.model.will(...replies)
  const editor = await box.editor()
  editor.answers["session/request_permission"] = select("allow")
  await editor.prompt("Tidy up.")
  const page = await visit({ session: editor.sessionId })
  await button(page, "Changes").tap()
  const view = page.getByRole("dialog", { name: "Changes" })
  return { editor, page, view, files: () => texts(view.locator(".files .summary")) }
}

test("the changes are listed by file with counts, and follow a turn that an editor runs", async ({ box, visit }) => {
  box.write("a.txt", "one\ntwo\n")
  box.write("old.txt", "gone\n")
  const { editor, view, files } = await open(
    box,
    visit,
    call("bash", { command: "echo three >> a.txt; rm old.txt" }),
    "Done.",
  )
  await files().toEqual(["a.txt+1 ", "old.txtDeleted −1"])
  await view.getByRole("button", { name: "a.txt" }).tap()
  await texts(view.locator(".files .added code")).toEqual(["three"])

  const ending = gate()
  box.model.will(call("edit", { path: "a.txt", old_string: "one", new_string: "1" }), { text: ["Nearly", ending.wait] })
  const turn = editor.prompt("More.")
  await texts(view.getByRole("region", { name: "The running turn" }).locator(".added code")).toEqual(["1"])
  ending.open()
  await turn
  await files().toEqual(["a.txt+2 −1", "old.txtDeleted −1"])
  await texts(view.locator(".added code")).toEqual(["1", "three"])
})

test("a turn is undone and redone from the view, which says what was set aside and what was left", async ({
  box,
  visit,
}) => {
  const { page, view, files } = await open(
    box,
    visit,
    call("bash", { command: "echo a > a.txt; echo b > b.txt" }),
    "Done.",
  )
  await files().toHaveLength(2)
  box.write("b.txt", "mine\n")
  await button(page, "Undo last turn").tap()
  await page.getByRole("dialog", { name: "Undo this turn?" }).getByText("2 files").waitFor()
  await button(page, "Undo").tap()
  await texts(view.locator(".report")).toEqual([
    expect.stringMatching(/Restored 1 file: a.txt.*Left b.txt alone.*set aside in/),
  ])
  await files().toEqual([])
  expect([box.exists("a.txt"), box.read("b.txt")]).toEqual([false, "mine\n"])

  await button(page, "Redo").tap()
  await page.getByRole("dialog", { name: "Redo this turn?" }).getByRole("button", { name: "Redo" }).tap()
  await files().toHaveLength(2)
  expect(box.read("a.txt")).toBe("a\n")
})

test("an undo that was chosen before another turn ran does nothing", async ({ box, visit }) => {
  const { editor, page } = await open(box, visit, call("write", { path: "a.txt", content: "a\n" }), "Done.")
  await button(page, "Undo last turn").tap()
  await editor.prompt("Another.")
  await button(page, "Undo").tap()
  await page.getByText("The session has moved on").waitFor()
})

test("a thousand changed files are counted at once, and drawn a part at a time", async ({ box, visit }) => {
  const command = "for n in $(seq 1000 1999); do echo $n > $n.txt; done"
  const { page, view, files } = await open(box, visit, call("bash", { command }), "Done.")
  await view.getByText("1000 files +1000").waitFor()
  await files().toHaveLength(100)
  await button(page, "Show 900 more files").tap()
  await view.getByRole("button", { name: "1599.txt" }).tap()
  await texts(view.locator(".added code")).toEqual(["1599"])
})
