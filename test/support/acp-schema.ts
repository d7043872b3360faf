/** The protocol's official JSON Schema with its unstable methods, as a check on everything that the agent sends. */
import schema from "@agentclientprotocol/sdk/schema/v1/schema.unstable.json" with { type: "json" }
import { Ajv2020 } from "ajv/dist/2020.js"

const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema({ $id: "acp", $defs: schema.$defs })

/** Why `value` is not the `kind` of message that `method` has, or undefined if it is. */
export const schemaFault = (method: string, kind: "Request" | "Response" | "Notification", value: unknown) => {
  const [name] =
    Object.entries(schema.$defs).find(([key, type]) => type["x-method"] === method && key.endsWith(kind)) ?? []
  if (name === undefined) return method.startsWith("_") ? undefined : `${method} has no ${kind}`
  return ajv.validate(`acp#/$defs/${name}`, value) ? undefined : `${name}: ${JSON.stringify(value).slice(0, 300)}`
}
