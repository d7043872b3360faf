/** The secret that lets a client in. */
import { Effect, Redacted } from "effect"
import { MAX_CONFIG_BYTES } from "../../domain/limits.ts"
import { join } from "../../domain/path.ts"
import { Credentials } from "../../services/credentials.ts"
import { Disk, type DiskError } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"

export const tokenPath = ({ dataDir }: Host["Service"]): string => join(dataDir, "gateway-token")

/** The token that a gateway on this machine generated, if one has. */
export const storedToken: Effect.Effect<string | undefined, DiskError, Disk | Host> = Effect.gen(function* () {
  const bytes = yield* (yield* Disk).read(tokenPath(yield* Host), MAX_CONFIG_BYTES)
  return new TextDecoder().decode(bytes).trim() || undefined
})

/** `TANDEM_TOKEN`, else the stored token, else a new one, which is stored. */
export const gatewayToken: Effect.Effect<Redacted.Redacted, DiskError, Credentials | Disk | Host> = Effect.gen(
  function* () {
    const [credentials, disk, host] = [yield* Credentials, yield* Disk, yield* Host]
    const known = host.env.TANDEM_TOKEN?.trim() || (yield* storedToken)
    const token = known ?? (yield* host.randomHex(64))
    if (known === undefined) yield* disk.writePrivate(tokenPath(host), `${token}\n`)
    credentials.conceal(token)
    return Redacted.make(token)
  },
)
