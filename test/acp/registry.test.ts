/** The entry for the ACP registry. */
import { readFileSync } from "node:fs"
import { expect } from "vitest"
import manifest from "../../package.json" with { type: "json" }
import entry from "../../registry/tandem/agent.json" with { type: "json" }
import { test } from "../support/test.ts"

test("the entry is in step with package.json, and its arguments start the agent that it names", async ({ box }) => {
  const { name, version, description, license } = manifest
  expect(entry).toMatchObject({
    version,
    description,
    license,
    distribution: { npx: { package: `${name}@${version}` } },
  })

  const run = box.run(entry.distribution.npx.args)
  const params = { protocolVersion: 1, clientCapabilities: { _meta: { "terminal-auth": true } } }
  run.stdin.end(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`)
  await run.ended
  const { agentInfo, authMethods } = JSON.parse(run.out).result
  expect(agentInfo).toEqual({ name: entry.id, title: entry.name, version })
  // The registry lists no agent that lacks a way to log in.
  expect(authMethods).toHaveLength(1)
})

test("the icon is 16 by 16, and takes its one colour from the text", () => {
  const icon = readFileSync("registry/tandem/icon.svg", "utf8")
  expect(icon).toContain('width="16" height="16" viewBox="0 0 16 16"')
  expect(new Set(icon.match(/(?<=(?:fill|stroke)=")[^"]*/g))).toEqual(new Set(["none", "currentColor"]))
})

test("the model that Harbor asks for is used and offered, though no list has it", async ({ box }) => {
  const editor = await box.editor({ env: { HARBOR_ACP_REQUESTED_MODEL: "anthropic/claude-unlisted" } })
  const { options } = editor.session.configOptions.find(({ id }) => id === "model")
  expect(options.map(({ value }) => value)).toContain("claude-unlisted")
  await editor.prompt()
  expect(box.model.requests[0].model).toBe("claude-unlisted")
})
