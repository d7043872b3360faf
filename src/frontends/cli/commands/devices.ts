/** `tandem devices`: the paired browsers, and `tandem devices sign-out` for those that should no longer be. */
import { Effect } from "effect"
import { deviceInfoOf } from "../../../acp/v1/methods/devices.ts"
import type { Device } from "../../../services/devices.ts"
import type { Disk } from "../../../services/disk.ts"
import { Host } from "../../../services/host.ts"
import { type DeviceFiles, deviceFilesIn } from "../../gateway/pairing/devices.ts"
import { devicesFolder, gatewayRecords } from "../../gateway/records.ts"
import type { Invocation } from "../arguments.ts"
import { localTime } from "../local-time.ts"
import { type CliProgram, CommandError, err, EXIT, out, UsageError } from "../process.ts"

interface Paired {
  readonly device: Device
  readonly files: DeviceFiles
}

const allPaired = Effect.gen(function* () {
  const host = yield* Host
  const paired: Array<Paired> = []
  for (const tag of new Set((yield* gatewayRecords).map((record) => record.tag))) {
    const files = yield* deviceFilesIn(devicesFolder(host, tag))
    for (const device of yield* files.list) paired.push({ device, files })
  }
  return paired
})

const row = ({ id, name, pairedAt, seenAt }: Device, offsetMs: number): string => {
  const seen = seenAt === undefined ? "never" : localTime(seenAt, offsetMs)
  return `${id}  paired ${localTime(pairedAt, offsetMs)}  seen ${seen.padEnd(16)}  ${name}`
}

const list = Effect.fnUntraced(function* (asJson: boolean) {
  const host = yield* Host
  const paired = yield* allPaired
  if (paired.length === 0) yield* err("No browser is paired.\n")
  for (const { device } of paired)
    yield* out(`${asJson ? JSON.stringify(deviceInfoOf(device)) : row(device, host.utcOffsetMs())}\n`)
  return EXIT.ok
})

/** `which` is the start of one id, or "all". */
const signOut = Effect.fnUntraced(function* (which: string) {
  const isAll = which === "all"
  const chosen = (yield* allPaired).filter(({ device }) => isAll || device.id.startsWith(which))
  if (!isAll && chosen.length !== 1) {
    const count = chosen.length === 0 ? "No device has an id that starts" : "Several devices have ids that start"
    return yield* new CommandError({ message: `${count} with ${JSON.stringify(which)}. See tandem devices.` })
  }
  if (chosen.length === 0) yield* err("No browser is paired.\n")
  for (const { device, files } of chosen) {
    yield* files.signOut(device.id)
    yield* out(`Signed out ${device.id}: ${device.name}.\n`)
  }
  return EXIT.ok
})

export const devices = ({ flags, words: [verb, which] }: Invocation): CliProgram<Disk | Host> => {
  if (verb === undefined) return list(flags.json === true)
  if (verb === "sign-out" && which) return signOut(which)
  return Effect.fail(new UsageError({ message: "To sign a device out: tandem devices sign-out ID, or all for ID." }))
}
