/** Uses the package as its users get it: packed or from a git URL, and installed outside the checkout. */
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { cpSync, existsSync, lstatSync, readdirSync, readFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { Readable, Writable } from "node:stream"
import { setTimeout } from "node:timers/promises"
import { ndJsonStream } from "@agentclientprotocol/sdk"
import { Editor } from "../test/support/editor.ts"
import { imagePart, png } from "../test/support/images.ts"
import { call } from "../test/support/model-server.ts"
import { Sandbox } from "../test/support/sandbox.ts"

const MAX_INSTALLED_MB = 25

const box = await Sandbox.create()
const { devDependencies } = JSON.parse(readFileSync("package.json", "utf8"))

/** With the caller's environment, which says where npm's registry and cache are. */
const tool = (command: string, args: Array<string>, cwd = ".") =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] })

const install = (args: Array<string>, cwd: string) =>
  tool("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error", ...args], cwd)

/** With the sandbox's home, key and model. */
const output = async (command: string, args: Array<string>) => {
  const run = box.spawn(command, args)
  run.stdin.end()
  assert.equal(await run.ended, 0, run.out + run.err)
  return run.out
}

const WIDE_IMAGE = Buffer.from(png(0, 4000), "base64")

const megabytesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).reduce(
    (sum, name) => sum + lstatSync(join(folder, name)).size / 1e6,
    0,
  )

const checkCommand = async (name: string, source: Array<string>) => {
  const prefix = join(box.root, name)
  install(["--global", "--prefix", prefix, ...source], box.root)
  const tandem = join(prefix, "bin/tandem")
  assert.match(await output(tandem, ["--self-test"]), /passed/)

  // A search needs the one dependency that is not bundled, and a real turn needs the lazily loaded chunks.
  box.write("notes.txt", "a needle\n")
  box.write("wide.png", WIDE_IMAGE)
  box.model.will(call("grep", { pattern: "needle" }), call("read", { path: "wide.png" }), "Found.")
  assert.equal(await output(tandem, ["-C", box.cwd, "-p", "Search."]), "Found.\n")
  assert.match(box.model.results()[0].text, /notes\.txt/)
  assert.match(box.model.results()[1].text, /was scaled/)

  const size = megabytesIn(prefix)
  assert.ok(size <= MAX_INSTALLED_MB, `the install takes ${size} MB`)
  console.log(`ok: the command, installed from ${name}, in ${size.toFixed(1)} MB`)
}

const checkLibrary = async (tarball: string) => {
  cpSync("examples", box.cwd, { recursive: true })
  cpSync("test/fixtures/library-types.ts", box.path("library-types.ts"))
  box.write("package.json", JSON.stringify({ private: true, type: "module" }))
  install([tarball, `effect@${devDependencies.effect}`], box.cwd)

  // Without skipLibCheck or Node's types, so that a declaration that needs any other package fails. The example on
  // PostgreSQL needs a driver.
  const compilerOptions = {
    strict: true,
    declaration: true,
    target: "esnext",
    module: "nodenext",
    types: [],
    outDir: "out",
  }
  box.write("tsconfig.json", JSON.stringify({ compilerOptions, include: ["*.ts"], exclude: ["embed-on-postgres.ts"] }))
  await output(process.execPath, [resolve("node_modules/typescript/bin/tsc"), "-p", box.cwd])

  box.model.will(call("ticket", { id: 7 }), "A wrong median.")
  assert.match(await output(process.execPath, [box.path("out/embed.js")]), /tool: Ticket 7: .*\nA wrong median\.\n$/)
  assert.equal(
    await output(process.execPath, [box.path("out/embed-under-test.js")]),
    "end_turn, 1 question: I did not deploy.\n",
  )
  assert.match(
    await output(process.execPath, [box.path("out/embed-own-services.js")]),
    /^audit: edit in \/\n{"stopReason":"end_turn","usage":{.*}}, notes.txt: Hello, \d+ records\n$/,
  )

  const agent = box.spawn(process.execPath, [box.path("out/embed-over-acp.js")], {}, false)
  const editor = new Editor(ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)))
  await editor.initialize()
  await editor.open({ cwd: box.cwd })
  box.model.will(call("on_call"))
  assert.equal(await editor.prompt(), "end_turn")
  assert.deepEqual(box.model.results(), [{ text: "The platform team.", failed: false }])
  await editor.prompt([imagePart(WIDE_IMAGE.toString("base64"))])
  assert.match(box.model.sent(), /was scaled/)
  agent.kill("SIGTERM")
  assert.equal(await Promise.race([agent.ended, setTimeout(30_000, "still running", { ref: false })]), 0)
  console.log("ok: the examples type-check and run beside effect alone")
}

/** The working tree as a repository of its own, so that uncommitted changes are checked too. */
const snapshot = () => {
  const folder = join(box.root, "repository")
  const files = tool("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).split("\0")
  for (const file of files.filter(existsSync)) cpSync(file, join(folder, file))
  const identity = ["-c", "user.name=Tandem", "-c", "user.email=tandem@example.invalid", "-c", "commit.gpgsign=false"]
  for (const args of [["init"], ["add", "."], ["commit", "--no-verify", "-m", "Snapshot"]])
    tool("git", ["-c", "init.defaultBranch=main", ...identity, ...args], folder)
  return folder
}

try {
  const packed = tool("npm", ["pack", "--silent", "--pack-destination", box.root])
  const tarball = join(box.root, packed.trim().split("\n").at(-1))
  await checkCommand("tarball", [tarball])
  await checkLibrary(tarball)
  await checkCommand("git", ["--install-links", `git+file://${snapshot()}`])
  assert.deepEqual(box.model.refusals, [])
} finally {
  await box.dispose()
}
