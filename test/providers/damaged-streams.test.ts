/** However a stream is damaged, its turn ends, no call runs twice, and the session goes on. */
import { expect } from "vitest"
import { bash } from "../support/calls.ts"
import { APIS, setUpProviders } from "../support/providers.ts"
import { dice } from "../support/random-session.ts"
import { cases } from "../support/seeded.ts"
import { test } from "../support/test.ts"

const SEEDS = cases(21)
/** Sessions run side by side, so that they wait for their retries together. */
const AT_ONCE = 15

const WRONG_VALUES = [null, undefined, 7, -1, true, "", "text", [], [null], {}]

/** Every field of a JSON value, at any depth, as its holder and its key. */
const fieldsOf = (value) =>
  typeof value === "object" && value !== null
    ? Object.keys(value).flatMap((key) => [[value, key], ...fieldsOf(value[key])])
    : []

const retype = (frame: string, roll) =>
  frame.replace(/(?<=^data: )\{.*\}$/m, (json) => {
    const root = [JSON.parse(json)]
    const fields = fieldsOf(root)
    const [holder, key] = fields[roll(fields.length)]
    holder[key] = WRONG_VALUES[roll(WRONG_VALUES.length)]
    return String(JSON.stringify(root[0]))
  })

/** Each damages the frame at `at`, or a run from there. Those that leave no JSON come last, since `retype` needs it. */
const DAMAGES = [
  (frames, at, roll) => frames.with(at, retype(frames[at], roll)),
  (frames, at, roll) => frames.map((frame, index) => (index >= at && roll(3) === 0 ? retype(frame, roll) : frame)),
  (frames, at, roll) => frames.toSpliced(at, 1 + roll(2)),
  (frames, at, roll) => frames.toSpliced(at, 0, ...frames.slice(at, at + 1 + roll(6))),
  (frames, at, roll) => frames.toSpliced(at, 1).toSpliced(roll(frames.length), 0, frames[at]),
  (frames, at, roll) => frames.with(at, `${frames[at].slice(0, roll(frames[at].length))}\n\n`),
  (frames, at, roll) => [...frames.slice(0, at), frames[at].slice(0, roll(frames[at].length))],
]

const damage = (seed: number) => (whole: Array<string>) => {
  const roll = dice(Math.imul(seed, 2_654_435_761))
  const first = seed % DAMAGES.length
  const kinds = roll(2) === 0 ? [first] : [roll(first + 1), first]
  return kinds.reduce(
    (frames, kind) => (frames.length > 0 ? DAMAGES[kind](frames, roll(frames.length), roll) : []),
    whole,
  )
}

test.for(APIS)("no damaged $api stream wedges a session or runs a call twice", async ({ provider, model }, { box }) => {
  setUpProviders(box, { model })
  const editor = await box.editor({ args: ["--yes"] })
  const firstRequests = new Map()
  // A retry gets the same reply undamaged, as it might from a real model.
  box.model.otherwise = (request) => {
    const body = JSON.stringify(request)
    const seed = Number(/Seed (\d+)/.exec(body)[1])
    const calls = ["a", "b"].flatMap((word) => bash(`echo ${word} >> runs-${seed}`).calls)
    const reply = { thinking: "Let me think.", text: ["Two ", "calls."], calls }
    if (firstRequests.has(seed)) return firstRequests.get(seed) === body ? reply : "Done."
    firstRequests.set(seed, body)
    return { ...reply, tamper: damage(seed) }
  }

  const play = async (seed: number) => {
    const { sessionId } = await editor.request("session/new", { cwd: box.cwd, mcpServers: [] })
    const prompt = (text) =>
      editor.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] }).then(
        ({ stopReason }) => stopReason,
        ({ message }) => message,
      )
    const endings = [await prompt(`Seed ${seed}.`), await prompt("Go on.")]
    await editor.request("session/close", { sessionId })
    const runs = box.exists(`runs-${seed}`) ? box.read(`runs-${seed}`) : ""

    expect
      .soft(endings, `seed ${seed}`)
      .toEqual([expect.stringMatching(new RegExp(`^end_turn$|${provider}`, "i")), "end_turn"])
    expect.soft(["", "a\n", "b\n", "a\nb\n", "b\na\n"], `seed ${seed}`).toContain(runs)
  }
  const seeds = Array.from({ length: SEEDS }, (_, seed) => seed)
  await Promise.all(
    Array.from({ length: AT_ONCE }, async () => {
      while (seeds.length > 0) await play(seeds.shift())
    }),
  )

  expect(editor.cards().filter(({ status }) => status !== "completed" && status !== "failed")).toEqual([])
  // Only the provider can tell that a seal or an id was damaged, and its refusal is then repaired.
  expect(box.model.refusals.splice(0).filter((why) => !/signature|encrypted|reasoning|\.id'/.test(why))).toEqual([])
})
