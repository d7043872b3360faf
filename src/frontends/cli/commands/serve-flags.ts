/** The flags of `tandem serve`, checked and with their files read. */
import { Effect } from "effect"
import { DEFAULT_GATEWAY_PORT, MAX_CONFIG_BYTES } from "../../../domain/limits.ts"
import { Disk, type DiskError } from "../../../services/disk.ts"
import type { Binding } from "../../gateway/server.ts"
import type { CliFlags } from "../arguments.ts"
import { UsageError } from "../process.ts"

const readPem = Effect.fnUntraced(function* (path: string) {
  const disk = yield* Disk
  const bytes = yield* disk.read(path, MAX_CONFIG_BYTES)
  return bytes ? Buffer.from(bytes) : yield* new UsageError({ message: `${path} does not exist.` })
})

export const bindingOf = Effect.fnUntraced(function* ({
  host,
  port = String(DEFAULT_GATEWAY_PORT),
  cert,
  key,
}: CliFlags): Effect.fn.Return<Binding, DiskError | UsageError, Disk> {
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    return yield* new UsageError({ message: `--port must be from 0 to 65535, not ${JSON.stringify(port)}.` })
  if (!cert !== !key) return yield* new UsageError({ message: "--cert and --key go together." })
  const tls = cert && key ? { cert: yield* readPem(cert), key: yield* readPem(key) } : undefined
  return { host: host?.replace(/^\[|\]$/g, "") || "127.0.0.1", port: Number(port), tls }
})

export const publicUrlOf = (given: string | undefined): Effect.Effect<URL | undefined, UsageError> => {
  if (given === undefined) return Effect.undefined
  if (/^https?:\/\//.test(given) && URL.canParse(given)) return Effect.succeed(new URL(given))
  return Effect.fail(new UsageError({ message: "--public-url must start with http:// or https://." }))
}
