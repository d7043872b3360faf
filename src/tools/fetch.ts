import { Effect, Schema } from "effect"
import { pdfBlock } from "../agent/context/media.ts"
import { FETCH_TIMEOUT_MS, MAX_FETCH_REDIRECTS } from "../domain/limits.ts"
import type { Need } from "../domain/permissions/rules.ts"
import { Permissions } from "../services/session/permissions.ts"
import { ToolError } from "../services/tool-error.ts"
import { defineTool } from "../services/tool-runner.ts"
import { type Page, Web } from "../services/web.ts"

const parse = (address: string): Effect.Effect<URL, ToolError> => {
  const url = URL.canParse(address) ? new URL(address) : undefined
  // A name before an @ would make the question show one domain and the request go to another.
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password
    ? Effect.succeed(url)
    : Effect.fail(new ToolError({ message: `${address} is not an http or https URL without a user name.` }))
}

const domainOf = ({ hostname }: URL): string => hostname.replace(/\.+$/, "")
const needsOf = (url: URL): ReadonlyArray<Need> => [{ _tag: "Fetch", domain: domainOf(url) }]

const get = (url: URL): Effect.Effect<Page, ToolError, Web> =>
  Effect.timeoutOrElse(
    Web.use((web) => web.get(url)),
    {
      duration: FETCH_TIMEOUT_MS,
      orElse: () =>
        Effect.fail(
          new ToolError({ message: `${url.href} did not finish answering in ${FETCH_TIMEOUT_MS / 1000} s.` }),
        ),
    },
  )

export const fetch = defineTool({
  name: "fetch",
  description: "Gets a web page as Markdown, or other text as it is, with no scripts or cookies.",
  kind: "fetch",
  readOnly: true,
  input: Schema.Struct({ url: Schema.String }),
  title: ({ url }) => `Fetch ${url}`,
  needs: ({ url }) => Effect.map(parse(url), needsOf),
  run: Effect.fnUntraced(function* (input, { started }) {
    const { authorise } = yield* Permissions
    let url = yield* parse(input.url)
    const approved = new Set([domainOf(url)])
    for (let redirects = 0; redirects <= MAX_FETCH_REDIRECTS; redirects++) {
      const page = yield* get(url)
      if (page._tag === "Pdf")
        return { text: `The PDF ${url.href}:`, documents: [yield* pdfBlock(url.href, page.bytes)] }
      if (page._tag === "Found") {
        const failed = page.status >= 400
        return { failed, text: `${failed ? `Status ${page.status} from` : "From"} ${url.href}\n\n${page.text}` }
      }
      url = yield* parse(page.to.href)
      if (approved.has(domainOf(url))) continue
      const call = { ...started, title: `Follow a redirect to ${url.href}`, input: { url: url.href } }
      yield* Effect.catchTag(authorise(needsOf(url), { call }), "ToolError", ({ message }) =>
        Effect.fail(new ToolError({ message: `The page redirects to ${url.href}. ${message}` })),
      )
      approved.add(domainOf(url))
    }
    return yield* new ToolError({ message: `${input.url} redirects more than ${MAX_FETCH_REDIRECTS} times.` })
  }),
})
