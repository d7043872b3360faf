/**
 * What each gateway leaves on the disk for `tandem pair` and `tandem devices`, which thus need no token and no
 * connection. A record outlasts its gateway until another starts with its token or on its port, so that devices can be
 * signed out meanwhile.
 */
import { Effect, Option, Schema, type Scope } from "effect"
import { join } from "../../domain/path.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { jsonFile, type JsonFile } from "./json-file.ts"

const GatewayRecord = Schema.Struct({
  port: Schema.Int,
  /** Where browsers reach it. */
  origin: Schema.String,
  /** Names its token's folder of devices. */
  tag: Schema.String,
  /** Left out once it has stopped. */
  pid: Schema.optional(Schema.Int),
})
export type GatewayRecord = typeof GatewayRecord.Type

export const devicesFolder = ({ dataDir }: Host["Service"], tag: string): string => join(dataDir, "devices", tag)

const recordsFolder = ({ dataDir }: Host["Service"]): string => join(dataDir, "gateways")

export const isRunning = ({ pid }: GatewayRecord): boolean =>
  pid !== undefined && Option.isSome(Option.liftThrowable(() => process.kill(pid, 0))())

export const gatewayRecords: Effect.Effect<ReadonlyArray<GatewayRecord>, never, Disk | Host> = Effect.gen(function* () {
  const disk = yield* Disk
  const folder = recordsFolder(yield* Host)
  const records = yield* Effect.forEach(yield* disk.list(folder), (name) =>
    Effect.orElseSucceed(jsonFile(disk, join(folder, name), GatewayRecord).read, () => undefined),
  )
  return records.filter((record) => record !== undefined)
})

/** Records this process as a gateway that runs, until the scope closes. */
export const recordGateway = Effect.fnUntraced(function* (
  record: Omit<GatewayRecord, "pid">,
): Effect.fn.Return<void, never, Disk | Host | Scope.Scope> {
  const disk = yield* Disk
  const folder = recordsFolder(yield* Host)
  const fileOf = ({ port }: GatewayRecord): JsonFile<GatewayRecord> =>
    jsonFile(disk, join(folder, `${port}.json`), GatewayRecord)
  const write = (pid: number | undefined): Effect.Effect<void> =>
    Effect.ignore(fileOf(record).write({ ...record, pid }))
  const outdated = (yield* gatewayRecords).filter((other) => other.tag === record.tag && !isRunning(other))
  for (const other of outdated) yield* Effect.ignore(fileOf(other).remove)
  yield* Effect.acquireRelease(write(process.pid), () => write(undefined))
})
