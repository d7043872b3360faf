/** Reading a tool call's card. */
import type { ToolCall } from "../../acp/v1/wire.ts"

export const textOfCall = ({ content = [] }: ToolCall): string =>
  content
    .flatMap((part) => (part.type === "content" && part.content.type === "text" ? part.content.text : []))
    .join("\n")

export const isOver = ({ status }: ToolCall): boolean => status === "completed" || status === "failed"
