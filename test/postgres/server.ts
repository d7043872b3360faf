/** Starts a PostgreSQL server for the run, on loopback and in a temporary folder. Its programs must be on PATH. */
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { createServer } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import type { TestProject } from "vitest/node"

const PASSWORD = "dummy-password-for-tests"

const freePort = async () => {
  const probe = createServer()
  await once(probe.listen(0, "127.0.0.1"), "listening")
  const { port } = probe.address()
  await once(probe.close(), "close")
  return port
}

/** PostgreSQL refuses to run as root. */
const serverUser = () => {
  const idOfNobody = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }))
  return process.getuid() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : undefined
}

export default async ({ provide }: Pick<TestProject, "provide">) => {
  const folder = fs.mkdtempSync(join(tmpdir(), "tandem-postgres-"))
  const user = serverUser()
  if (user) fs.chownSync(folder, user.uid, user.gid)
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: "C" } }
  fs.writeFileSync(join(folder, "password"), PASSWORD, { mode: 0o644 })
  execFileSync(
    "initdb",
    ["-D", "data", "-U", "tandem", "-E", "UTF8", "-A", "scram-sha-256", "--pwfile=password", "--no-sync"],
    options,
  )

  const port = await freePort()
  const server = spawn("postgres", ["-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", ""], options)
  const ended = once(server, "close")
  let log = ""
  await new Promise<void>((resolve, reject) => {
    server.stderr.on("data", (data) => (log += data).includes("ready to accept connections") && resolve())
    ended.then(() => reject(new Error(`PostgreSQL did not start:\n${log}`)), reject)
  })
  provide("postgresUrl", `postgres://tandem:${PASSWORD}@127.0.0.1:${port}/postgres`)

  return async () => {
    server.kill("SIGQUIT")
    await ended
    fs.rmSync(folder, { recursive: true })
  }
}
