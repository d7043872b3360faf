/** A session that changes model, within an API and across them. */
import { expect } from "vitest"
import { bash, read } from "../support/calls.ts"
import { png } from "../support/images.ts"
import { APIS, chooseModel, restart, setUpProviders, SMALL_WINDOW } from "../support/providers.ts"
import { test } from "../support/test.ts"

const PAIRS = APIS.flatMap((from) => APIS.map((to) => ({ from, to })))
const ORDERS = PAIRS.filter(({ from, to }) => from !== to).map(({ from, to }) => {
  const order = [from, to, APIS.find((third) => third !== from && third !== to)]
  return { name: order.map(({ api }) => api).join(", "), order }
})

/** A step whose reasoning and words name its API. Its call's id is one that only some APIs would take. */
const work = (api: string) => ({
  thinking: `thought-of-${api}`,
  text: `words-of-${api}`,
  calls: [{ ...bash(`echo ${api} >> runs`).calls[0], id: `${api}_${"0".repeat(45)}` }, ...read("a.png").calls],
})

const start = (box, model: string) => {
  setUpProviders(box, { model })
  box.write("a.png", Buffer.from(png(1), "base64"))
  return box.editor()
}

/** Every API has been sent all the words so far, and of the reasoning only its own. */
const expectOwnReasoningOnly = (box, order) => {
  for (const { provider, request } of box.model.received) {
    const { api } = APIS.find((one) => one.provider === (provider || "anthropic"))
    const thoughts = JSON.stringify(request).match(/thought-of-\w+/g) ?? []
    expect(thoughts.filter((thought) => thought !== `thought-of-${api}`)).toEqual([])
  }
  expect(box.model.sent().match(/words-of-\w+/g)).toEqual(order.map(({ api }) => `words-of-${api}`))
  expect(box.read("runs")).toBe(order.map(({ api }) => `${api}\n`).join(""))
}

const providersAsked = (box) => box.model.received.map(({ provider }) => provider || "anthropic")

test.for(ORDERS)("one turn goes through $name and back, changing at each step", async ({ order }, { box }) => {
  const round = [...order, order[0]]
  const editor = await start(box, order[0].model)
  box.model.will(
    ...order.map(
      ({ api }, step) =>
        () =>
          chooseModel(editor, round[step + 1].model).then(() => work(api)),
    ),
  )

  expect(await editor.prompt()).toBe("end_turn")
  expect(providersAsked(box)).toEqual(round.map(({ provider }) => provider))
  expectOwnReasoningOnly(box, order)
  expect(box.model.sent()).toContain(`thought-of-${order[0].api}`)
})

test.for(ORDERS)("a session goes through $name and back, restarting after each change", async ({ order }, { box }) => {
  let editor = await start(box, order[0].model)
  for (const [step, { api }] of order.entries()) {
    box.model.will(work(api), { thinking: `thought-of-${api}`, text: "Over." })
    expect(await editor.prompt()).toBe("end_turn")
    await chooseModel(editor, order[(step + 1) % 3].model)
    editor = await restart(box, editor)
  }

  expect(await editor.prompt()).toBe("end_turn")
  expect(providersAsked(box)).toEqual([...order.flatMap(({ provider }) => [provider, provider]), order[0].provider])
  expectOwnReasoningOnly(box, order)
  expect(box.model.sent()).toContain(`thought-of-${order[0].api}`)
})

test.for(APIS)("another model of one $api provider goes on in mid-turn", async ({ api, model, small }, { box }) => {
  const editor = await start(box, model)
  box.model.will(
    () => chooseModel(editor, small).then(() => work(api)),
    () => chooseModel(editor, model).then(() => work(api)),
  )
  expect(await editor.prompt()).toBe("end_turn")
  expect(box.model.results()).toHaveLength(4)
})

test.for(APIS)("two providers of $api get none of each other's reasoning", async ({ api }, { box }) => {
  const entry = (name) => ({ api, baseUrl: `${box.model.url}/${name}${api === "messages" ? "" : "/v1"}` })
  box.settings({ model: "one/gpt-5", providers: { one: entry("one"), two: entry("two") } })
  box.model.needsKey = false
  const editor = await box.editor()
  box.model.will(() => chooseModel(editor, "two/gpt-5").then(() => work(api)))

  expect(await editor.prompt()).toBe("end_turn")
  expect(providersAsked(box)).toEqual(["one", "two"])
  expect(box.model.sent()).not.toContain("thought-of")
})

test.for(PAIRS)(
  "a long $from.api session is summarised to fit a small $to.api window",
  async ({ from, to }, { box }) => {
    const tokensOf = (request) => Math.ceil(JSON.stringify(request).length / 4)
    const editor = await start(box, from.model)
    for (let turn = 0; turn < 4; turn++) {
      const text = `answer-${turn} ${"word ".repeat(5000)}`
      box.model.will((request) => ({ thinking: "thought-of-before", text, inputTokens: tokensOf(request) + 6000 }))
      await editor.prompt()
    }
    const taken = []
    const withinWindow = (reply) => (request) =>
      tokensOf(request) > SMALL_WINDOW ? { overflows: SMALL_WINDOW } : (taken.push(JSON.stringify(request)), reply)
    box.model.summary = withinWindow("A summary.")
    box.model.otherwise = withinWindow("It fits.")
    await chooseModel(editor, to.small)

    expect(await editor.prompt("The request in hand")).toBe("end_turn")
    expect(box.model.sent()).toMatch(/A summary\..*The request in hand/)
    expect(taken.join().match(/answer-\d/g)).toEqual(["answer-0", "answer-1", "answer-2", "answer-3"])
    expect(taken.join()).not.toContain("thought-of")
    expect(editor.updates("usage_update").at(-1).size).toBe(SMALL_WINDOW)
  },
)
