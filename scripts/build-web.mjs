// Builds dist/web/, the page that the gateway serves.
import { cpSync, readFileSync, writeFileSync } from "node:fs"
import { build } from "rolldown"

/** In the order of the cascade. */
const STYLES = [
  "theme",
  "base",
  "layout",
  "list",
  "conversation",
  "calls",
  "diff",
  "markdown",
  "question",
  "composer",
  "dialogs",
  "changes",
]

/** Gives the bundle, for its licence notices. */
export const buildWeb = async () => {
  const bundle = await build({
    input: "src/frontends/web/main.tsx",
    platform: "browser",
    tsconfig: "src/frontends/web/tsconfig.json",
    transform: { target: ["chrome111", "firefox121", "safari16.4"] },
    checks: { pluginTimings: false },
    output: { dir: "dist/web", minify: true },
  })
  cpSync("src/frontends/web/static", "dist/web", { recursive: true })
  writeFileSync(
    "dist/web/style.css",
    STYLES.map((name) => readFileSync(`src/frontends/web/style/${name}.css`, "utf8")).join("\n"),
  )
  return bundle
}
