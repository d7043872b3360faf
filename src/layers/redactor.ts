/** Starts with the secrets in the environment. Those from elsewhere are added as they are read. */
import { Layer } from "effect"
import { parseHeaders, secretsIn } from "../domain/headers.ts"
import { Host } from "../services/host.ts"
import { Redactor } from "../services/redactor.ts"
import { SECRET_VARIABLES } from "./system/host.ts"

/** Blanking out anything shorter would mangle ordinary text. */
const MIN_SECRET_CHARS = 12

export const redactor: Layer.Layer<Redactor, never, Host> = Layer.effect(
  Redactor,
  Host.useSync(({ env }) => {
    const secrets = new Set<string>()
    const conceal = (secret: string = ""): void => {
      if (secret.trim().length >= MIN_SECRET_CHARS) secrets.add(secret.trim())
    }
    for (const name of SECRET_VARIABLES) if (name !== "ANTHROPIC_CUSTOM_HEADERS") conceal(env[name])
    for (const secret of parseHeaders(env.ANTHROPIC_CUSTOM_HEADERS).flatMap(secretsIn)) conceal(secret)
    return {
      conceal,
      redact: (text) => {
        let clean = text
        if (text.length >= MIN_SECRET_CHARS) for (const value of secrets) clean = clean.replaceAll(value, "[redacted]")
        return clean
      },
    }
  }),
)
