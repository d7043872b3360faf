/** The secret that lets a client in. */
import { Config, Effect, Redacted } from "effect"
import { join } from "../../domain/path.ts"
import { randomHex } from "../../domain/random.ts"
import { Disk, type DiskError, readText } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Redactor } from "../../services/redactor.ts"

const tokenPath = ({ dataDir }: Host["Service"]): string => join(dataDir, "gateway-token")

/** The token that a gateway on this machine generated, if one has. */
export const storedToken: Effect.Effect<string | undefined, DiskError, Disk | Host> = Effect.gen(function* () {
  const disk = yield* Disk
  const host = yield* Host
  return (yield* readText(disk, tokenPath(host))).trim() || undefined
})

const TOKEN_VARIABLE = "TANDEM_TOKEN"

export interface GatewayToken {
  readonly token: Redacted.Redacted
  /** Where the user finds it: the variable's name, or the file's path. */
  readonly source: string
  /** It has just been generated, so nobody has had it before. */
  readonly isNew: boolean
}

/** `TANDEM_TOKEN`, else the stored token, else a new one, which is stored. */
export const gatewayToken: Effect.Effect<GatewayToken, Config.ConfigError | DiskError, Disk | Host | Redactor> =
  Effect.gen(function* () {
    const disk = yield* Disk
    const host = yield* Host
    const redactor = yield* Redactor
    const given = (yield* Config.withDefault(Config.String(TOKEN_VARIABLE), "")).trim()
    const known = given || (yield* storedToken)
    const token = known ?? (yield* randomHex(64))
    if (known === undefined) yield* disk.writePrivate(tokenPath(host), `${token}\n`)
    redactor.conceal(token)
    return { token: Redacted.make(token), source: given ? TOKEN_VARIABLE : tokenPath(host), isNew: known === undefined }
  })
