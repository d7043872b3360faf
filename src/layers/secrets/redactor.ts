/** Starts with the secrets in the environment. Those from elsewhere are added as they are read. */
import { Layer } from "effect"
import { Host } from "../../services/host.ts"
import { Redactor } from "../../services/redactor.ts"
import { BUILT_IN_KEY_VARIABLES } from "../model/providers.ts"

/** Blanking out anything shorter would mangle ordinary text. */
const MIN_SECRET_CHARS = 12

export const redactor: Layer.Layer<Redactor, never, Host> = Layer.effect(
  Redactor,
  Host.useSync(({ env }) => {
    /** Each with its bytes. */
    const secrets = new Map<string, Buffer>()
    const conceal = (secret: string = ""): void => {
      if (secret.trim().length >= MIN_SECRET_CHARS) secrets.set(secret.trim(), Buffer.from(secret.trim()))
    }
    for (const name of ["TANDEM_TOKEN", ...BUILT_IN_KEY_VARIABLES]) conceal(env[name])
    return {
      conceal,
      redact: (text) => {
        let clean = text
        if (text.length >= MIN_SECRET_CHARS)
          for (const value of secrets.keys()) clean = clean.replaceAll(value, "[redacted]")
        return clean
      },
      holdsSecret: ({ buffer, byteOffset, length }) => {
        const bytes = Buffer.from(buffer, byteOffset, length)
        for (const secret of secrets.values()) if (bytes.includes(secret)) return true
        return false
      },
    }
  }),
)
