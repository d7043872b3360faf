/** `tandem pair`: a new pairing link for a gateway that is running. */
import { Effect } from "effect"
import { renderUnicodeCompact } from "uqr"
import { PAIRING_MS } from "../../../domain/limits.ts"
import type { Disk } from "../../../services/disk.ts"
import { Host } from "../../../services/host.ts"
import { pairingLinkIn } from "../../gateway/pairing/pairing-link.ts"
import { devicesFolder, gatewayRecords, isRunning } from "../../gateway/records.ts"
import type { Invocation } from "../arguments.ts"
import { type CliProgram, CommandError, EXIT, out, UsageError } from "../process.ts"

export const printLink = Effect.fnUntraced(function* (origin: string, code: string): Effect.fn.Return<void> {
  const link = `${origin}/pair?code=${code}`
  yield* out(`Pair a browser within ${PAIRING_MS / 60_000} minutes: ${link}\n`)
  if (process.stdout.isTTY) yield* out(`\n${renderUnicodeCompact(link, { border: 2 })}\n`)
})

export const pair = ({ flags }: Invocation): CliProgram<Disk | Host> =>
  Effect.gen(function* () {
    const host = yield* Host
    const running = (yield* gatewayRecords).filter(isRunning)
    const [gateway, another] = running.filter(({ port }) => flags.port === undefined || flags.port === String(port))
    if (gateway === undefined) {
      const where = flags.port === undefined ? "" : ` on port ${flags.port}`
      return yield* new CommandError({ message: `No gateway is running${where}. Start one with tandem serve.` })
    }
    if (another) {
      const ports = running.map(({ port }) => port).join(", ")
      return yield* new UsageError({ message: `Gateways are running on ports ${ports}. Choose one with --port.` })
    }
    const link = yield* pairingLinkIn(devicesFolder(host, gateway.tag))
    yield* printLink(gateway.origin, yield* link.renew)
    return EXIT.ok
  })
