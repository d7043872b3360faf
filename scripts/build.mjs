// Builds dist/: the command with everything bundled, the library with `effect` left out, and the licence notices.
import { execFileSync } from "node:child_process"
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { build } from "rolldown"
import { buildWeb } from "./build-web.mjs"
import { licenceNotices } from "./licences.mjs"

process.chdir(fileURLToPath(new URL("..", import.meta.url)))
const { version } = JSON.parse(readFileSync("package.json", "utf8"))

const forNode = (external) => ({
  platform: "node",
  external: ["@vscode/ripgrep", "bufferutil", "utf-8-validate", ...external],
  resolve: { mainFields: ["module", "main"] },
  transform: { target: "node20.19", define: { TANDEM_VERSION: JSON.stringify(version) } },
  checks: { pluginTimings: false },
})

rmSync("dist", { recursive: true, force: true })
const bundles = await Promise.all([
  buildWeb(),
  build({ ...forNode([]), input: "src/main.ts", output: { dir: "dist/command", minify: true } }),
  build({
    ...forNode([/^effect(\/|$)/]),
    input: ["src/index.ts", "src/testing.ts"],
    output: { dir: "dist/lib" },
  }),
])
copyFileSync("scripts/launcher.js", "dist/tandem.js")
chmodSync("dist/tandem.js", 0o755)
writeFileSync(
  "dist/THIRD_PARTY_NOTICES.txt",
  licenceNotices(bundles.flatMap(({ output }) => output.flatMap((chunk) => chunk.moduleIds ?? []))),
)
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], { stdio: "inherit" })
// The declarations must compile without @types/node, and a Buffer is a Uint8Array.
for (const name of readdirSync("dist/types", { recursive: true, encoding: "utf8" }).filter((file) =>
  file.endsWith(".d.ts"),
)) {
  const file = `dist/types/${name}`
  writeFileSync(file, readFileSync(file, "utf8").replace(/\bBuffer\b/g, "Uint8Array"))
}
