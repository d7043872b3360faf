import { Context, Data, type Effect, type Redacted } from "effect"
import type { Provider } from "../domain/model/provider.ts"
import type { Environment } from "./host.ts"
import type { ModelError } from "./model-client.ts"

export class CredentialsError extends Data.TaggedError("CredentialsError")<{ readonly message: string }> {}

export interface Credential {
  readonly key: Redacted.Redacted
  readonly source: "environment" | "file" | "keychain"
  /** The variable that holds it. */
  readonly variable?: string
}

export interface Login {
  /** A server on this machine may need none. */
  readonly key?: Redacted.Redacted
  /** The provider's own id of the model that it is to start with. */
  readonly model?: string
}

export const howToLogIn = ({ name, keyVariables: [variable] }: Provider): string =>
  `Run \`tandem login ${name}\`${variable ? `, or set ${variable}` : ""}.`

/** The providers' keys. The environment wins; after it, only the store that the settings choose is consulted. */
export class Credentials extends Context.Service<
  Credentials,
  {
    readonly keyFor: (provider: Provider) => Effect.Effect<Credential | undefined, CredentialsError>
    /** The providers that can be used, with the default first. It asks no server. */
    readonly setUp: Effect.Effect<ReadonlyArray<Provider>>
    /** Fails, saying how to log in, unless some provider is set up. */
    readonly requireAny: Effect.Effect<void, ModelError>
    /** Whether the model's provider has a key, or needs none. */
    readonly canUse: (model: string) => Effect.Effect<boolean>
    readonly modelChosenFor: (provider: Provider) => Effect.Effect<string | undefined>
    /** Says where the key went. */
    readonly logIn: (provider: Provider, login: Login) => Effect.Effect<string, CredentialsError>
    /** With no provider, it is the first one, or else the only one with a login. Gives the one that it was. */
    readonly logOut: (provider?: Provider) => Effect.Effect<Provider, CredentialsError>
    /** Each variable that holds a key, with its value only if the children of a session on these models may have it. */
    readonly variablesFor: (...models: ReadonlyArray<string>) => Effect.Effect<Environment>
  }
>()("tandem/Credentials") {}
