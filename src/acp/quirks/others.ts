/**
 * Where one client departs from the protocol, and what it means by that. Each correction applies only to its own
 * client, which is known by the name in its `clientInfo` or by a mark in the message that no other client makes.
 * These are the short ones. The rest of this folder has the long ones.
 */
import { Predicate } from "effect"

// acpx

/** It refuses a path outside its folder with no error code of its own. The sentence is its mark. */
export const isOutsideClientFolder = (errorText: string): boolean => errorText.includes("outside allowed cwd subtree")

// agent-shell

/** Outside a load, it calls a `user_message_chunk` the agent's bug, or drops it. */
export const showsLivePrompts = (clientName: string | undefined): boolean => clientName !== "agent-shell"

// Harbor

/**
 * It sets a model only if the session offers it, and otherwise runs the task on the default one without a word. Its
 * variable, which holds `PROVIDER/ID`, is its mark.
 */
export const harborModel = (env: Readonly<Record<string, string | undefined>>): string | undefined =>
  env.HARBOR_ACP_REQUESTED_MODEL?.trim().replace(/^anthropic\//, "") || undefined

// avante

/** It reports a failed write as a result that is a string. That is its only mark, since it sends no `clientInfo`. */
export const writeFailureIn = (result: unknown): string | undefined => (Predicate.isString(result) ? result : undefined)
