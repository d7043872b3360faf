/** Tells from a failed `initialize` that a server speaks only revisions of MCP that came after the SDK's. */
import * as Sdk from "@modelcontextprotocol/sdk/types.js"
import { Predicate } from "effect"
import { toJson } from "../../domain/json.ts"
import { Refusal } from "./remote-transport.ts"

const LATEST = Sdk.LATEST_PROTOCOL_VERSION

/** The later revisions have no `initialize`. A server may also list those that it has, or answer with one. */
export const newerRevisionIn = (error: unknown): string | undefined => {
  const rpc = error instanceof Refusal ? error.rpc : error
  if (!Predicate.hasProperty(rpc, "message")) return undefined
  const data = Predicate.hasProperty(rpc, "data") ? rpc.data : undefined
  const words = JSON.stringify(toJson([rpc.message, data]))
  const dates = /version|revision|supported/i.test(words) ? (words.match(/\b\d{4}-\d\d-\d\d\b/g) ?? []) : []
  const newer = [...new Set(dates.filter((date) => date > LATEST))]
  const lacksInitialize = Predicate.hasProperty(rpc, "code") && rpc.code === Sdk.ErrorCode.MethodNotFound
  if (newer.length === 0 && !lacksInitialize) return undefined
  const which = newer.length > 0 ? newer.join(", ") : "it has no initialize"
  return `it speaks only a newer revision of the MCP protocol (${which}), and Tandem speaks those up to ${LATEST}. Use an earlier release of the server.`
}
