import { Context } from "effect"

/** How long a front end may take to answer. */
export class EditorTimeouts extends Context.Service<
  EditorTimeouts,
  { readonly fileMs: number; readonly questionMs: number }
>()("tandem/EditorTimeouts") {}
