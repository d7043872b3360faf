import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { onTestFinished } from "vitest"
import { layerPlatform } from "../../src/index.ts"
import { browserFor } from "../../src/layers/system/browser.ts"
import { clipboardImage } from "../../src/layers/system/clipboard.ts"
import { Host } from "../../src/services/host.ts"

/** As on a Mac whose `PATH` starts with these shell scripts. */
const onMac = (effect, programs: Record<string, string>) => {
  const HOME = mkdtempSync(join(tmpdir(), "tandem-test-"))
  onTestFinished(() => rmSync(HOME, { recursive: true }))
  for (const [name, line] of Object.entries(programs))
    writeFileSync(join(HOME, name), `#!/bin/sh\n${line}\n`, { mode: 0o755 })
  return effect.pipe(
    Effect.updateService(Host, (host) => ({ ...host, platform: "macOS" })),
    Effect.provide(layerPlatform({ env: { HOME, PATH: HOME } })),
  )
}

it.live("macOS has a browser without a display variable", () =>
  Effect.map(onMac(browserFor("/project"), {}), (openPage) => expect(openPage).toBeDefined()),
)

it.live("macOS's clipboard is read with its own programs", () =>
  Effect.map(onMac(clipboardImage("/project"), { pngpaste: "printf GIF89a-image" }), (bytes) =>
    expect(String(bytes)).toBe("GIF89a-image"),
  ),
)
