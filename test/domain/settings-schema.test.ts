import { readFileSync } from "node:fs"
import { Ajv } from "ajv"
import { expect, test } from "vitest"
import { settingsSchema } from "../../scripts/settings-schema.ts"

const shipped = JSON.parse(readFileSync("settings.schema.json", "utf8"))

test("settings.schema.json is what `npm run schema` makes", () => {
  expect(shipped).toEqual(JSON.parse(settingsSchema()))
})

test("the schema describes each key, takes sound settings and refuses slips", () => {
  const validate = new Ajv().compile(shipped)
  const sound = {
    $schema: "settings.schema.json",
    effort: null,
    permissions: { deny: ["read(.env)"], defaultMode: "plan" },
    mcpServers: { notes: { command: "node", env: { PORT: 1 } } },
    hooks: { Stop: [{ hooks: [{ type: "command", command: "make" }] }] },
  }
  const slips = [{ modle: "a" }, { effort: "huge" }, { permissions: { deny: "a" } }, { mcpServers: { a: { arg: [] } } }]

  expect([sound, ...slips].filter((settings) => validate(settings))).toEqual([sound])
  expect(Object.keys(shipped.properties).filter((key) => !shipped.properties[key].description)).toEqual(["$schema"])
})
