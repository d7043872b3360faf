// Builds, first installing the build's tools if they are missing, as they are in a fresh clone and in a global
// install from a git URL.
import { execFileSync } from "node:child_process"
import { existsSync } from "node:fs"

if (!existsSync(new URL("../node_modules/rolldown", import.meta.url))) {
  // An outer `npm install --global` passes its own flags down in the environment.
  const flags = ["--global=false", "--location=project", "--prefix=.", "--dry-run=false", "--include=dev"]
  execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", ...flags], {
    cwd: new URL("..", import.meta.url),
    stdio: ["ignore", process.stderr, process.stderr],
  })
}
await import("./build.mjs")
