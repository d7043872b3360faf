import { Effect, Random } from "effect"
import { expect } from "vitest"
import { startGateway } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { seeds } from "../support/seeded.ts"
import { test } from "../support/test.ts"

const STEPS = 30
const CAPABILITIES = { session: { notices: {} }, _meta: { tandem: { echo: true } } }

/** What a front end shows, whether it came by replay or live. */
const history = (editor) =>
  editor
    .updates()
    .map(({ sessionUpdate, content, title, status, toolCallId }) => {
      if (sessionUpdate === "agent_message_chunk") return content.text
      if (sessionUpdate === "user_message_chunk") return `\n> ${content.text}\n`
      return sessionUpdate === "notice" ? `\n! ${title}\n` : status ? `\n[${toolCallId} ${status}]\n` : ""
    })
    .join("")

for (const seed of seeds(1)) {
  test(`random joins, leaves, prompts and kills leave one history on every front end (seed ${seed})`, async ({
    box,
  }) => {
    const rolls = Effect.runSync(Random.withSeed(Effect.replicateEffect(Random.next, STEPS * 3), seed))
    const roll = (sides: number) => Math.floor(rolls.pop() * sides)
    let replies = 0
    box.model.otherwise = () => {
      const reply = ++replies
      const text = Array.from(
        { length: 40 },
        (_, n) => () => new Promise((done) => setImmediate(done, `${reply}.${n} `)),
      )
      return reply % 3 === 0 ? { text, ...call("bash", { command: "echo ran" }) } : { text }
    }

    const first = await box.editor({ capabilities: CAPABILITIES })
    const { sessionId } = first
    const present = [first]
    const departed = []
    const prompts = []
    const joinByGateway = async () => {
      const gateway = await startGateway(box)
      const client = await gateway.client(CAPABILITIES)
      await client.open({ cwd: box.cwd, sessionId })
      return Object.assign(client, { agent: gateway.process })
    }

    for (let step = 0; step < STEPS; step++) {
      const [action, editor] = [roll(10), present[roll(present.length)]]
      if (present.length < 2 || (action < 2 && present.length < 5)) {
        present.push(
          await (roll(4) === 0 ? joinByGateway() : box.editor({ capabilities: CAPABILITIES, session: { sessionId } })),
        )
      } else if (action < 7) {
        const answered = editor
          .prompt(`prompt ${step}`)
          .catch((error) => error.data?.reason ?? (departed.includes(editor) ? "departed" : error))
        prompts.push(answered)
        // Go on while the turn is in full flow.
        const seen = editor.messages.length
        await Promise.race([answered, editor.until(() => editor.messages.length > seen + 10)])
      } else {
        departed.push(...present.splice(present.indexOf(editor), 1))
        editor.agent.kill(action === 7 ? "SIGTERM" : "SIGKILL")
        await editor.agent.ended
      }
    }

    for (const outcome of await Promise.all(prompts))
      expect(["end_turn", "cancelled", "holder_lost", "departed"]).toContain(outcome)
    box.model.otherwise = "The end."
    await present[0].prompt("last").catch(() => present[0].prompt("last"))
    const whole = history(await box.editor({ capabilities: CAPABILITIES, session: { sessionId } }))
    expect(whole).toMatch(/prompt \d+[^]*The end\.$/)
    for (const editor of present) {
      await editor.until(() => history(editor).length >= whole.length)
      expect(history(editor)).toBe(whole)
    }
    for (const editor of departed) expect(history(editor)).toBe(whole.slice(0, history(editor).length))
  })
}
