import { expect } from "vitest"
import { never, select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { button, conversation, question, say, shows, test, texts } from "./test.ts"

const ASK = "session/request_permission"
const lines = (count: number, word: string) => Array.from({ length: count }, (_, at) => `${word} ${at + 1}\n`).join("")
const top = async (locator) => (await locator.boundingBox()).y
const frames = (page) =>
  page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))))

/** Runs a turn in which all is allowed, and opens its session. */
const after = async (box, visit, ...replies) => {
  box.model.will(...replies)
  const editor = await box.editor()
  editor.answers[ASK] = select("allow")
  await editor.prompt()
  return visit({ session: editor.sessionId })
}

/** Opens a session whose turn waits on its first question. */
const asking = async (box, visit, ...replies) => {
  box.model.will(...replies)
  const editor = await box.editor()
  editor.answers[ASK] = never
  editor.prompt().catch(() => {})
  await editor.until(() => editor.questions().length)
  const page = await visit({ session: editor.sessionId })
  await question(page).waitFor()
  return page
}

test("a subagent is a labelled card with its brief, its own calls and a formatted answer", async ({ box, visit }) => {
  box.write("a.txt", "alpha\n")
  const page = await after(
    box,
    visit,
    call("task", { description: "Survey the notes", prompt: "Read `a.txt`, and report." }),
    { calls: Array.from({ length: 45 }, (_, at) => ({ name: "read", input: { path: "a.txt", limit: at + 1 } })) },
    "It says **alpha**.",
    "Done.",
  )
  const card = page.locator(".subagent")
  await texts(card.locator(".markdown strong")).toEqual(["alpha"])
  await button(page, "Subagent Survey the notes Done").waitFor()
  await card.getByRole("button", { name: "Brief" }).tap()
  await texts(card.locator(".markdown code")).toEqual(["a.txt"])
  await button(page, "45 calls").tap()
  expect([await card.locator(".call.read").count(), await page.locator(".call.read").count()]).toEqual([45, 45])
  expect(await conversation(page).textContent()).not.toContain('"prompt"')
})

test("the model's question takes an answer that it did not offer, and both stay in sight", async ({ box, visit }) => {
  const page = await after(box, visit, "Ready.")
  box.model.will(call("ask", { question: "Which **colour**?", options: ["Red", "Teal"] }), "Thanks.")
  await say(page, "Ask me.")
  await page.getByPlaceholder("Another answer").fill("Ochre")
  await button(page, "Answer").tap()
  await shows(page, "Thanks.")
  await texts(page.locator(".asked p")).toEqual(["Which colour?", "Answer: Ochre"])
  expect(box.model.results().at(-1).text).toBe("The user answered: Ochre")
})

test("the card of a command that fails after 20 lines ends on the failure", async ({ box, visit }) => {
  const page = await after(box, visit, call("bash", { command: "seq 20; echo broken; exit 3" }), "It failed.")
  const output = page.locator(".output")
  await texts(output).toEqual([expect.stringMatching(/^11\n[^]*20\nbroken\n.*3/)])
  expect(await output.evaluate((pre) => pre.scrollHeight - pre.clientHeight)).toBe(0)
  await button(page, "Show 10 earlier lines").tap()
  await texts(output).toEqual([expect.stringMatching(/^1\n2\n[^]*broken/)])
})

test("live output holds still while its earlier lines are read", async ({ box, visit }) => {
  const page = await after(box, visit, "Ready.")
  box.model.will(call("bash", { command: "seq 20; until [ -e go ]; do sleep 0.05; done; seq 21 4000" }), "Ended.")
  await say(page, "Count.")
  await button(page, "Show 8 earlier lines").tap()
  box.write("go", "")
  await shows(page, "Ended.")
  await texts(page.locator(".output")).toEqual([expect.stringMatching(/^1\n[^]*\n20$/)])
  await button(page, "Show the latest output").tap()
  await texts(page.locator(".output")).toEqual([expect.stringMatching(/4000$/)])
})

test("a write that replaces 45 lines with 20 shows its counts and its new text before Allow", async ({
  box,
  visit,
}) => {
  box.write("notes.txt", lines(45, "old"))
  const page = await asking(box, visit, call("write", { path: "notes.txt", content: lines(20, "new") }))
  await question(page).getByRole("img", { name: "20 lines added, 45 removed" }).waitFor()
  await texts(question(page).locator(".added code")).toEqual(lines(20, "new").trimEnd().split("\n"))
  expect(await top(question(page).locator(".added").first())).toBeLessThan(await top(page.locator(".composer")))
  await button(page, "Show 42 more removed lines").tap()
  await texts(question(page).locator(".removed code")).toHaveLength(45)
})

test("a change of line ends, of the final newline, or at both ends of a large file is a true diff", async ({
  box,
  visit,
}) => {
  const large = lines(40_000, "a longer line")
  box.write("ends.txt", "a\nb\n")
  box.write("final.txt", "a\nb\n")
  box.write("large.txt", large)
  const page = await after(
    box,
    visit,
    call("write", { path: "ends.txt", content: "a\r\nb\r\n" }),
    call("write", { path: "final.txt", content: "a\nb" }),
    call("write", { path: "large.txt", content: `first\n${large}last\n` }),
    "Done.",
  )
  const diff = (name: string) => page.getByRole("group", { name: `Changes to ${box.path(name)}` })
  await texts(diff("ends.txt")).toEqual(["Line ends change from LF to CRLF."])
  await texts(diff("final.txt").locator(":is(.added, .removed) code")).toEqual(["b", "bNo newline at end of file"])
  await texts(diff("large.txt").locator(":is(.added, .removed) :is(.number, code)")).toEqual([
    "1",
    "first",
    "40002",
    "last",
  ])
  expect((await diff("large.txt").locator(".row").last().boundingBox()).height).toBe(20)
})

test("long thinking and a long diff open where they were tapped", async ({ box, visit }) => {
  const write = call("write", { path: "long.txt", content: lines(200, "line") })
  const page = await after(box, visit, write, { thinking: lines(200, "thought"), text: "Done." })
  for (const [name, anchor] of [
    ["Thinking", button(page, "Thinking")],
    ["Show 160 more lines", page.locator(".row").nth(39)],
  ] as const) {
    await shows(page, "Done.")
    await frames(page)
    const before = await top(anchor)
    await button(page, name).tap()
    await button(page, "Go to the latest").waitFor()
    await frames(page)
    expect(await top(anchor)).toBe(before)
    await page.reload()
  }
})

test("a long question folds so that the thread can be read, and a rejected diff stays", async ({ box, visit }) => {
  const calls = ["long.txt", "next.txt"].map((path) => ({ name: "write", input: { path, content: lines(80, "line") } }))
  const page = await asking(box, visit, { calls }, "Fine.")
  const height = async () => (await conversation(page).boundingBox()).height
  expect(await height()).toBeGreaterThan(150)
  await button(page, "Fold the question").tap()
  await expect.poll(height).toBeGreaterThan(550)
  expect(await button(page, "Allow").count()).toBe(0)
  await button(page, "Show the question").tap()
  await button(page, "Reject").tap()
  await shows(page, "Fine.")
  await page.reload()
  await texts(page.locator(".call.failed .failure")).toEqual(["Rejected."])
  await shows(page, "Not run, since an earlier change was rejected.")
  await texts(page.locator(".call.failed .added code").first()).toEqual(["line 1"])
})

test("a folded card keeps its file's name, emoji are whole, and entities are decoded once", async ({ box, visit }) => {
  const path = `${"a-long-folder/".repeat(6)}the-name.txt`
  box.write(path, "x\n")
  const page = await after(
    box,
    visit,
    call("read", { path }),
    call("write", { path: "emoji.txt", content: "⚠️ 👩🏽‍💻 ❤️‍🔥 1️⃣ a\ufe0f b\u200dc\n" }),
    "&copy; &rarr; &#x1F600; &#38;amp; &nothing; `&lt;`",
  )
  await shows(page, "© → 😀 &amp; &nothing; &lt;")
  await texts(page.locator(".unseen")).toEqual(["U+FE0F", "U+200D"])
  const isCut = (part: string) => page.locator(`.read ${part}`).evaluate((span) => span.scrollWidth > span.clientWidth)
  expect([await isCut(".folder"), await isCut(".name")]).toEqual([true, false])
})
