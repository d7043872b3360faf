import { Context, Data, type Effect, type Redacted } from "effect"
import { ModelError } from "./model-client.ts"

export class CredentialsError extends Data.TaggedError("CredentialsError")<{ readonly message: string }> {}

export interface Credential {
  readonly apiKey?: Redacted.Redacted
  readonly authToken?: Redacted.Redacted
  readonly source: "environment" | "file" | "keychain"
}

export const HOW_TO_LOG_IN = "Run `tandem login`, or set ANTHROPIC_API_KEY."

/** The model's key. The environment wins; after it, only the store that the settings choose is consulted. */
export class Credentials extends Context.Service<
  Credentials,
  {
    readonly current: Effect.Effect<Credential | undefined, CredentialsError>
    /** As `current`, but the lack of a key is an error that says how to log in. */
    readonly required: Effect.Effect<Credential, ModelError>
    /** Stores the key and says where. */
    readonly store: (key: Redacted.Redacted) => Effect.Effect<string, CredentialsError>
    readonly clear: Effect.Effect<void, CredentialsError>
  }
>()("tandem/Credentials") {}
