import { Effect, Predicate, Schema, SchemaAST } from "effect"
import { offeredSchema } from "../domain/mcp.ts"
import { defineTool, type Tool } from "../services/tool-runner.ts"

export interface CustomTool<Input> {
  /** Letters, digits, `_` and `-`; at most 64. */
  readonly name: string
  readonly description: string
  /** A struct. The model is shown it as JSON Schema, and `run` gets only input that fits it. */
  readonly input: Schema.Decoder<Input>
  /** It changes nothing, so it runs without a question, and beside other such calls. */
  readonly readOnly?: boolean
  readonly title?: (input: Input) => string
  /** The text, or the failure's message, is the result that the model reads. A cancel interrupts it. */
  readonly run: (input: Input, context: { readonly cwd: string }) => Effect.Effect<string, { readonly message: string }>
}

const describesObject = (ast: SchemaAST.AST): boolean => {
  if (ast._tag === "Suspend") return describesObject(ast.thunk())
  return ast._tag === "Union" ? ast.types.every(describesObject) : ast._tag === "Objects"
}

/** A class, or any named schema, comes out as a bare `$ref`, but the API looks for the fields at the top. */
const inlined = (input: Schema.Decoder<unknown>): Tool["schema"] => {
  const { schema, definitions } = Schema.toJsonSchemaDocument(input)
  if (!Predicate.isString(schema.$ref)) return undefined
  return offeredSchema({ ...definitions[schema.$ref.replace("#/$defs/", "")], $defs: definitions })
}

/** A tool of the embedding program's own, for `layer({ tools })`. */
export const makeTool = <Input>({
  name,
  description,
  input,
  readOnly = false,
  title,
  run,
}: CustomTool<Input>): Tool => {
  if (!/^[\w-]{1,64}$/.test(name))
    throw new TypeError(`${JSON.stringify(name)} is not a tool name: use 1 to 64 letters, digits, _ or -.`)
  if (!describesObject(SchemaAST.toEncoded(input.ast)))
    throw new TypeError(`The input of the tool ${name} must be a struct: the model sends only objects.`)
  return defineTool({
    name,
    description,
    input,
    schema: inlined(input),
    readOnly,
    kind: "other",
    title: title ?? (() => name),
    needs: () => Effect.succeed([{ _tag: "Use", tool: name, free: readOnly }]),
    run: (decoded, { cwd }) => Effect.map(run(decoded, { cwd }), (text) => ({ text })),
  })
}
