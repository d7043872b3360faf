/** Real model servers that serve the scripted model, each on a free loopback port and in a sandbox of its own. */
import { once } from "node:events"
import { existsSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { delimiter, join } from "node:path"
import { onTestFinished, vi } from "vitest"
import { type Env, Sandbox } from "../support/sandbox.ts"
import { GO_TEMPLATE, scriptedModel } from "./scripted-model.ts"

/** The name under which every server offers the scripted model. */
export const MODEL = "scripted"
/** The window that a server has by default here. No real model has it, so Tandem can only have it from the server. */
export const WINDOW = 30_720

export interface Server {
  /** The origin, without `/v1`. */
  readonly url: string
  readonly stop: () => Promise<void>
}

interface Launch {
  readonly box: Sandbox
  readonly url: URL
  readonly modelFile: string
  readonly window: number
}

const HOW_TO_INSTALL = `Install each server in a folder of its own, and add both bin folders to PATH:
  micromamba create -y -p DIR/llama-server -c conda-forge 'llama.cpp=*=cpu*'
  micromamba create -y -p DIR/ollama -c conda-forge 'ollama=*=cpu*'
In a shared folder, Ollama loads llama.cpp's build of libggml-base and crashes.`

const isOnPath = (program: string) =>
  process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, program)))

const freePort = async () => {
  const listener = createServer().listen(0, "127.0.0.1")
  await once(listener, "listening")
  const { port } = listener.address() as AddressInfo
  await once(listener.close(), "close")
  return port
}

/** Runs its arguments, and kills its own process group when stdin closes, so an interrupted run leaves no server. */
const UNTIL_STDIN_CLOSES = 'exec 3<&0; { cat <&3; kill -KILL 0; } >/dev/null 2>&1 & exec "$@"'

/** Starts a server, and waits until `health` answers with success. If it does not, the error has the server's log. */
const serve = async (box: Sandbox, command: Array<string>, env: Env, health: URL) => {
  const run = box.spawn("sh", ["-c", UNTIL_STDIN_CLOSES, "sh", ...command], env)
  const hasEnded = () => run.exitCode !== null || run.signalCode !== null
  const isHealthy = () =>
    fetch(health).then(
      ({ ok }) => ok,
      () => false,
    )
  const isUp = await vi
    .waitUntil(() => hasEnded() || isHealthy(), { timeout: 45_000 })
    .then(
      () => !hasEnded(),
      () => false,
    )
  if (!isUp) throw new Error(`${command[0]} did not start:\n${run.out}${run.err}`)
}

const launchLlamaServer = ({ box, url, modelFile, window }: Launch) => {
  const command = [
    ["llama-server", "--offline", "--jinja"],
    ["--host", url.hostname, "--port", url.port],
    ["--model", modelFile, "--alias", MODEL],
    ["--ctx-size", String(window), "--parallel", "1", "--threads", "1"],
  ]
  return serve(box, command.flat(), {}, new URL("/health", url))
}

const launchOllama = async ({ box, url, modelFile, window }: Launch) => {
  const env = {
    OLLAMA_HOST: url.host,
    OLLAMA_MODELS: box.path("models"),
    OLLAMA_NO_CLOUD: "1",
    // Not `num_ctx` in the recipe: as for a downloaded model, only the running server then knows the window.
    OLLAMA_CONTEXT_LENGTH: String(window),
  }
  await serve(box, ["ollama", "serve"], env, new URL("/api/version", url))

  const recipe = [
    `FROM ${modelFile}`,
    `TEMPLATE """${GO_TEMPLATE}"""`,
    "PARAMETER num_thread 1",
    "PARAMETER repeat_penalty 1", // The script repeats itself in every reply.
  ]
  box.write("Modelfile", recipe.join("\n"))
  const create = box.spawn("ollama", ["create", MODEL, "--file", box.path("Modelfile")], env)
  if ((await create.ended) !== 0) throw new Error(`ollama did not take the model:\n${create.err}`)

  // A request without a prompt loads the model. A crash shows here at once, where Tandem would retry it.
  const load = await fetch(new URL("/api/generate", url), { method: "POST", body: JSON.stringify({ model: MODEL }) })
  if (!load.ok) throw new Error(`ollama could not load the model: ${await load.text()}\n${HOW_TO_INSTALL}`)
}

const LAUNCHERS = { "llama-server": launchLlamaServer, ollama: launchOllama }

export type Program = keyof typeof LAUNCHERS
export const PROGRAMS = Object.keys(LAUNCHERS) as Array<Program>

/** Resolves once the server takes requests. `window` is the size of its context, in tokens. */
export const startServer = async (program: Program, { window = WINDOW } = {}): Promise<Server> => {
  if (!isOnPath(program)) throw new Error(`The server tests need ${program} on PATH. ${HOW_TO_INSTALL}`)
  const box = await Sandbox.create()
  try {
    const url = new URL(`http://127.0.0.1:${await freePort()}`)
    const modelFile = box.path("scripted.gguf")
    box.write(modelFile, scriptedModel())
    await LAUNCHERS[program]({ box, url, modelFile, window })
    return { url: url.origin, stop: () => box.dispose() }
  } catch (error) {
    await box.dispose()
    throw error
  }
}

/** A server that is stopped when the current test ends. */
export const startForTest = async (program: Program, options?: { window: number }) => {
  const server = await startServer(program, options)
  onTestFinished(server.stop)
  return server
}
