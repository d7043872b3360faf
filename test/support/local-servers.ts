/** Stand-ins for what Ollama and LM Studio say of their models, in front of the stand-in model. */
import { once } from "node:events"
import { createServer, request } from "node:http"
import { onTestFinished } from "vitest"
import type { Sandbox } from "./sandbox.ts"

/** `answers` gives the JSON for a path, and every other request goes on to the stand-in model. */
const inFront = async (box: Sandbox, answers: Record<string, () => object>) => {
  const asked: Array<string> = []
  const server = createServer((incoming, response) => {
    asked.push(incoming.url)
    if (answers[incoming.url]) return void response.end(JSON.stringify(answers[incoming.url]()))
    const { method, headers } = incoming
    incoming.pipe(
      request(box.model.url + incoming.url, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      ),
    )
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close().closeAllConnections())
  box.model.needsKey = false
  return { host: `127.0.0.1:${server.address().port}`, asked }
}

/** Nothing is set up, and the search for local servers reaches no port but the stand-in's, which has none of them. */
export const nothingSetUp = (box: Sandbox) => ({
  ANTHROPIC_API_KEY: undefined,
  ANTHROPIC_BASE_URL: undefined,
  OLLAMA_HOST: `${box.model.url}/no/ollama`,
  LMSTUDIO_BASE_URL: `${box.model.url}/no/lmstudio/v1`,
  LLAMACPP_BASE_URL: `${box.model.url}/no/llamacpp/v1`,
})

/** It tells a model's window only once it has loaded the model. */
export const ollama = async (box: Sandbox, window: number, names = ["nomic-embed-text:latest", "coder:latest"]) => {
  let isLoaded = false
  const { host, asked } = await inFront(box, {
    "/v1/models": () => ({ data: names.map((id) => ({ id })) }),
    "/api/ps": () => ({ models: isLoaded ? names.map((name) => ({ name, context_length: window })) : [] }),
    "/api/generate": () => ({ done: (isLoaded = true) }),
  })
  return { env: { ...nothingSetUp(box), OLLAMA_HOST: host }, asked }
}

export const lmStudio = async (box: Sandbox, window: number) => {
  const { host } = await inFront(box, {
    "/v1/models": () => ({ data: [{ id: "coder" }] }),
    "/api/v0/models": () => ({ data: [{ id: "coder", max_context_length: 262_144, loaded_context_length: window }] }),
  })
  return { ...nothingSetUp(box), LMSTUDIO_BASE_URL: `http://${host}/v1` }
}
