import { Context, type Effect } from "effect"
import type { ToolError } from "./tool-error.ts"

export type Page =
  | { readonly _tag: "Moved"; readonly to: URL }
  /** `text` is Markdown where the page was HTML. */
  | { readonly _tag: "Found"; readonly status: number; readonly text: string }
  /** It is cut short if it is over the limit for a PDF. */
  | { readonly _tag: "Pdf"; readonly bytes: Uint8Array }

/** One request for a page. It follows no redirect, since the next domain may need a question. */
export class Web extends Context.Service<Web, { readonly get: (url: URL) => Effect.Effect<Page, ToolError> }>()(
  "tandem/Web",
) {}
