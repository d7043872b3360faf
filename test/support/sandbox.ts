/** A scratch home and project, a stand-in model, and the built command to run in them. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, resolve } from "node:path"
import { Readable, Writable } from "node:stream"
import { ndJsonStream, RequestError } from "@agentclientprotocol/sdk"
import { Editor } from "./editor.ts"
import { ModelServer } from "./model-server.ts"

export const COMMAND = resolve("dist/tandem.cjs")
export const API_KEY = "sk-ant-dummy-key-for-tests"

export type Env = Record<string, string | undefined>

export type Run = ChildProcessWithoutNullStreams & { out: string; err: string; ended: Promise<number | null> }

export interface EditorOptions {
  args?: Array<string>
  env?: Env
  capabilities?: object
  /** The name in its `clientInfo`. */
  name?: string
  /** Unsaved text by absolute path. With it the editor lends its files, and writes land here. */
  buffers?: Record<string, string>
  /** More params for the request that opens the session. With `sessionId` it is loaded. */
  session?: object
}

export const isAlive = (pid: number) => {
  try {
    process.kill(pid, 0)
    return !fs.existsSync("/proc") || !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"))
  } catch {
    return false
  }
}

export class Sandbox {
  readonly root: string
  readonly home: string
  readonly cwd: string
  readonly editors: Array<Editor> = []
  /** More variables for all that is started from now on. */
  readonly variables: Env = {}
  readonly model: ModelServer
  /** The build that is run. */
  command = COMMAND
  readonly #runs: Array<Run> = []

  protected constructor(model: ModelServer, parent = tmpdir()) {
    this.model = model
    this.root = fs.realpathSync(fs.mkdtempSync(join(parent, "tandem-test-")))
    this.home = join(this.root, "home")
    this.cwd = join(this.root, "project")
    for (const folder of [this.home, this.cwd]) fs.mkdirSync(folder)
  }

  static async create() {
    return new Sandbox(await ModelServer.start())
  }

  get env(): Env {
    return {
      PATH: process.env.PATH,
      HOME: this.home,
      LANG: "C.UTF-8",
      ANTHROPIC_API_KEY: API_KEY,
      ANTHROPIC_BASE_URL: this.model.url,
      ...this.variables,
    }
  }

  path(name: string) {
    return resolve(this.cwd, name)
  }

  exists(name: string) {
    return fs.existsSync(this.path(name))
  }

  read(name: string, encoding: BufferEncoding = "utf8") {
    return fs.readFileSync(this.path(name), encoding)
  }

  write(name: string, content: string | Uint8Array) {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true })
    fs.writeFileSync(this.path(name), content)
  }

  /** Writes the user's own settings. */
  settings(content: object | string) {
    this.write(
      join(this.home, ".config/tandem/settings.json"),
      typeof content === "string" ? content : JSON.stringify(content),
    )
  }

  logOf(sessionId: string) {
    return join(this.home, ".local/share/tandem/sessions", sessionId, "log.jsonl")
  }

  /** Starts any program in the sandbox, in a process group that ends with it. */
  spawn(command: string, args: Array<string>, env: Env = {}, keepsOutput = true): Run {
    const child = spawn(command, args, { cwd: this.home, env: { ...this.env, ...env }, detached: true })
    const run = Object.assign(child, { out: "", err: "", ended: once(child, "close").then(([code]) => code) })
    child.stdin.on("error", () => {})
    child.stderr.on("data", (data) => (run.err += data))
    if (keepsOutput) child.stdout.setEncoding("utf8").on("data", (data) => (run.out += data))
    this.#runs.push(run)
    return run
  }

  run(args: Array<string>, env: Env = {}) {
    return this.spawn(process.execPath, [this.command, ...args], env)
  }

  /** Runs the command to its end. */
  async finish(args: Array<string>, { env = {}, stdin = "" }: { env?: Env; stdin?: string } = {}) {
    const run = this.run(args, env)
    run.stdin.end(stdin)
    return { code: await run.ended, out: run.out, err: run.err }
  }

  /** An agent on stdio with an editor at the other end, which has not called `initialize`. */
  connect({ args = [], env }: EditorOptions = {}) {
    const agent = this.spawn(process.execPath, [this.command, "--acp", ...args], env, false)
    const editor = Object.assign(new Editor(ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout))), {
      agent,
      /** A command can be running before the agent has told its watcher of it, so the kill waits for an answer. */
      crash: async () => {
        await editor.request("_tandem/ping")
        agent.kill("SIGKILL")
      },
    })
    this.editors.push(editor)
    return editor
  }

  /** An editor with a session open in the project. */
  async editor({ capabilities, name, buffers, session, ...options }: EditorOptions = {}) {
    const editor = this.connect(options)
    if (buffers) {
      editor.answers["fs/write_text_file"] = ({ path, content }) => ((buffers[path] = content), {})
      editor.answers["fs/read_text_file"] = ({ path }) => {
        if (buffers[path] === undefined && !fs.existsSync(path)) throw RequestError.resourceNotFound(path)
        return { content: buffers[path] ?? fs.readFileSync(path, "utf8") }
      }
    }
    await editor.initialize(
      { ...(buffers && { fs: { readTextFile: true, writeTextFile: true } }), ...capabilities },
      name,
    )
    await editor.open({ cwd: this.cwd, ...session })
    return editor
  }

  async dispose() {
    for (const { pid, exitCode, signalCode } of this.#runs) {
      if (pid && exitCode === null && signalCode === null && isAlive(pid)) process.kill(-pid, "SIGKILL")
    }
    await Promise.allSettled(this.#runs.map((run) => (run.stdout.destroy(), run.ended)))
    this.model.stop()
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 })
  }
}
