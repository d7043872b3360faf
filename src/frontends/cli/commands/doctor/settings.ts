/** What `tandem doctor` says of each settings file, server and instruction file. It starts no server that still waits for trust. */
import { Effect, Result } from "effect"
import { describeHook } from "../../../../domain/hooks/definitions.ts"
import type { McpServerConfig } from "../../../../domain/mcp/servers.ts"
import { reportInstructions } from "../../../../layers/reports/instructions.ts"
import type { Disk } from "../../../../services/disk.ts"
import { withGrants } from "../../../../services/grants.ts"
import type { Host } from "../../../../services/host.ts"
import { type FileReport, type Finding, Settings } from "../../../../services/settings.ts"
import { notTrusted, tryServer } from "../mcp.ts"
import { type Check, failed, noted, passed } from "./check.ts"

const finding = ({ level, text }: Finding): Check =>
  level === "fault" ? failed("settings", text, "Mend the file that is named.") : noted("settings", text)

const server = (config: McpServerConfig, cwd: string): Check => ({
  name: `mcp ${config.name}`,
  remedy:
    config.type === "stdio" ? "Run its command by hand, and check its args and env." : "Check its url and headers.",
  run: tryServer(config, cwd),
})

const describeFile = ({ path, gives, grants }: FileReport, waits: boolean): string => {
  const holding =
    [...gives, ...(waits ? [] : grants)].join(", ") || (waits && grants.length > 0 ? "nothing yet" : "nothing")
  return `${path} gives ${holding}${waits && grants.length > 0 ? `; waiting for trust: ${grants.join(", ")}` : ""}`
}

export const settingsChecks = Effect.fnUntraced(function* (
  cwd: string,
): Effect.fn.Return<ReadonlyArray<Check>, never, Disk | Host | Settings> {
  const store = yield* Settings
  const loaded = yield* Effect.result(store.load(cwd))
  if (Result.isFailure(loaded)) return [finding({ level: "fault", text: loaded.failure.message })]
  const { settings, waiting } = yield* withGrants(loaded.success, store.isTrusted)
  const { files, findings, listedServers, claude, project } = settings
  const untrusted = [claude, project].flatMap((grants) => (grants && waiting.has(grants.owner) ? [grants] : []))
  const instructions = yield* reportInstructions(cwd, settings)
  return [
    ...(files.length + findings.length === 0 ? [passed("settings", `there are no files for ${cwd}`)] : []),
    ...files.map((file) => passed("settings", describeFile(file, waiting.has(file.owner)))),
    ...findings.map(finding),
    ...untrusted.map(({ owner, summary }) =>
      noted("trust", `${notTrusted(owner)} about:\n${summary.replace(/^/gm, "      ")}`),
    ),
    ...settings.hooks.map((hook) => passed("hook", `${describeHook(hook).replaceAll("\n", "\\n")}, from ${hook.path}`)),
    ...[...new Map(settings.servers.map((config) => [config.name, config])).values()].map((one) => server(one, cwd)),
    ...listedServers.flatMap(({ name, path, owner, switchedOffBy }) => {
      if (switchedOffBy) return [passed(`mcp ${name}`, `the entry in ${path} is switched off by ${switchedOffBy}`)]
      return waiting.has(owner) ? [passed(`mcp ${name}`, `not started, since ${notTrusted(owner)}`)] : []
    }),
    ...instructions.read.map((text) => passed("instructions", text)),
    ...instructions.problems.map((text) => noted("instructions", text)),
  ]
})
