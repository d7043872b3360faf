/** `Web` over HTTP. The client and the HTML converter are loaded at the first fetch. */
import { Effect, Layer } from "effect"
import { messageOf } from "../../domain/text.ts"
import { Host } from "../../services/host.ts"
import { ToolError } from "../../services/tool-error.ts"
import { Web } from "../../services/web.ts"

export const httpWeb: Layer.Layer<Web, never, Host> = Layer.effect(
  Web,
  Host.useSync((host) => ({
    get: (url) =>
      Effect.tryPromise({
        try: async (signal) => (await import("./page.ts")).getPage(url, host, signal),
        catch: (error) =>
          new ToolError({ message: `Could not fetch ${url.href}: ${messageOf(error) || "the connection failed"}.` }),
      }),
  })),
)
