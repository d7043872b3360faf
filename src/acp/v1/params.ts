/** The params that several methods share, decoded as leniently as clients really send them. */
import { Effect, Predicate, Result, Schema, SchemaGetter } from "effect"
import { PromptBlock } from "../../domain/prompt.ts"
import { oneLine } from "../../domain/text.ts"
import { invalidParams, type ProtocolError } from "../rpc/errors.ts"

export const decodeParams = <A>(schema: Schema.Decoder<A>, params: unknown): Effect.Effect<A, ProtocolError> =>
  Effect.fromResult(
    Result.mapError(Schema.decodeUnknownResult(schema)(params ?? {}), ({ message }) =>
      invalidParams(`Invalid params: ${oneLine(message, 300)}`),
    ),
  )

export const NoParams = Schema.Unknown

export const InSession = Schema.Struct({ sessionId: Schema.String })

const isInSession = Schema.is(InSession)

/** The session that a message's params or result name, for code that passes the message on. */
export const sessionIdIn = (message: unknown): string | undefined =>
  isInSession(message) ? message.sessionId : undefined

const KNOWN_BLOCKS = new Set(["text", "image", "resource_link", "resource"])
const AnyBlocks = Schema.Array(Schema.Record(Schema.String, Schema.Unknown))

/** A block of a kind that we do not know is skipped, but a broken one of a known kind is an error. */
export const PromptBlocks = AnyBlocks.pipe(
  Schema.decode({
    decode: SchemaGetter.transform((blocks) =>
      blocks
        .filter(({ type }) => !Predicate.isString(type) || KNOWN_BLOCKS.has(type))
        // A link may come without its name.
        .map((block) => ({ name: "", ...block })),
    ),
    encode: SchemaGetter.passthrough(),
  }),
  Schema.decodeTo(Schema.Array(PromptBlock)),
)
