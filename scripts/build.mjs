// Builds dist/: the command with everything bundled, the library with `effect` left out, and the licence notices.
import { execFileSync } from "node:child_process"
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { build } from "rolldown"
import { buildWeb } from "./build-web.mjs"
import { licenceNotices } from "./licences.mjs"

process.chdir(fileURLToPath(new URL("..", import.meta.url)))
const { version } = JSON.parse(readFileSync("package.json", "utf8"))

const forNode = (external) => ({
  platform: "node",
  external: ["bufferutil", "utf-8-validate", "kerberos", ...external],
  resolve: { mainFields: ["module", "main"] },
  transform: {
    target: "node20.19",
    define: { TANDEM_VERSION: JSON.stringify(version), "import.meta.env": "undefined" },
  },
  treeshake: {
    propertyReadSideEffects: false,
    // It fills a table for its formatter as it loads.
    moduleSideEffects: [{ test: /jsonc-parser/, sideEffects: false }],
  },
  checks: { pluginTimings: false },
})

/** One character past ASCII makes V8 decode a whole chunk the slow way, and keep it at two bytes a character. */
const asciiOnly = {
  name: "ascii-only",
  generateBundle: (_, bundle) => {
    const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`
    for (const chunk of Object.values(bundle))
      if (chunk.isEntry) chunk.code = chunk.code.replace(/[\x80-\uffff]/g, escape)
  },
}

/** Bundles the table of models as its value, which is a tenth of the package that it is made from. */
const TABLE_MODULE = resolve("src/layers/model/model-table.ts")
const {
  output: [tableCode],
} = await build({ input: TABLE_MODULE, platform: "node", write: false })
const { TABLE } = await import(`data:text/javascript,${encodeURIComponent(tableCode.code)}`)
// A provider's part is parsed when it is first read. All of them would take 2 ms, and half a megabyte for good.
const parts = Object.entries(TABLE).map(
  ([name, models]) =>
    `get ${JSON.stringify(name)}() { return parsed[${JSON.stringify(name)}] ??= JSON.parse(${JSON.stringify(JSON.stringify(models))}) }`,
)
const tableAsValue = {
  name: "table-as-value",
  load: (id) => (id === TABLE_MODULE ? `const parsed = {}; export const TABLE = { ${parts.join(", ")} }` : null),
}

rmSync("dist", { recursive: true, force: true })
const names = "[name]-[hash].cjs"
const buildCommand = (input) =>
  build({
    ...forNode([]),
    input,
    plugins: [asciiOnly, tableAsValue],
    output: {
      dir: "dist/command",
      format: "cjs",
      entryFileNames: names,
      chunkFileNames: names,
      dynamicImportInCjs: false,
      strict: true,
      // A `const` costs a check at each use from another function, in code that mostly runs too seldom to be optimised.
      topLevelVar: true,
      minify: true,
      // The launcher runs each chunk as a script. Wrapping it there would copy its whole text once more.
      postBanner: "(function (exports, require, module, __filename, __dirname) {",
      postFooter: "})",
    },
  })
const commands = { MAIN: buildCommand("src/main.ts"), MAIN_ACP: buildCommand("src/main-acp.ts") }
const bundles = await Promise.all([
  buildWeb(),
  ...Object.values(commands),
  build({
    ...forNode([/^effect(\/|$)/]),
    input: { index: "src/index.ts", testing: "src/testing.ts", postgres: "src/api/postgres/index.ts" },
    plugins: [tableAsValue],
    output: { dir: "dist/lib" },
  }),
  // The command and the library start the same worker thread. Photon looks for its WebAssembly beside it.
  build({
    ...forNode([]),
    input: "src/layers/media/scale-worker.ts",
    output: { file: "dist/media/scale-worker.cjs", format: "cjs", minify: true },
  }),
])
copyFileSync("node_modules/@silvia-odwyer/photon-node/photon_rs_bg.wasm", "dist/media/photon_rs_bg.wasm")
let launcher = readFileSync("scripts/launcher.cjs", "utf8")
for (const [name, command] of Object.entries(commands))
  launcher = launcher.replace(`"./${name}"`, `"./${(await command).output.find((chunk) => chunk.isEntry).fileName}"`)
writeFileSync("dist/tandem.cjs", launcher, { mode: 0o755 })
// These are published without their licence files, so their notices are kept here.
const KEPT_NOTICES = { "/@mariozechner/pi-tui/dist/": "pi-tui-licence.txt", "/http_ece/": "http-ece-licence.txt" }
const bundled = [tableCode, ...bundles.flatMap(({ output }) => output)].flatMap((chunk) => chunk.moduleIds ?? [])
writeFileSync(
  "dist/THIRD_PARTY_NOTICES.txt",
  [
    licenceNotices(bundled.filter((id) => !Object.keys(KEPT_NOTICES).some((folder) => id.includes(folder)))),
    ...Object.values(KEPT_NOTICES).map((file) => readFileSync(`scripts/${file}`, "utf8")),
  ].join(`\n${"-".repeat(80)}\n\n`),
)
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], { stdio: "inherit" })
