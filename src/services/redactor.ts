import { Context } from "effect"

/** The secrets that this process knows, which must reach no log, result or file of ours. */
export class Redactor extends Context.Service<
  Redactor,
  {
    /** Adds a secret for `redact` to blank out. */
    readonly conceal: (secret: string) => void
    readonly redact: (text: string) => string
    /** Whether these bytes have any of the secrets in them, as UTF-8. */
    readonly holdsSecret: (bytes: Uint8Array) => boolean
  }
>()("tandem/Redactor") {}
