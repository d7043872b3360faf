import { Effect, Schema, SchemaAST } from "effect"
import type { Tool } from "../services/tool-runner.ts"

/** `R` is what `run` needs. The layer that is given the tool then needs it too. */
export interface CustomTool<Input, R = never> {
  /** Letters, digits, `_` and `-`; at most 64. */
  readonly name: string
  readonly description: string
  /** A struct. The model is shown it as JSON Schema, and `run` gets only input that fits it. */
  readonly input: Schema.Decoder<Input>
  /** It changes nothing, so it runs without a question, and beside other such calls. */
  readonly readOnly?: boolean
  readonly title?: (input: Input) => string
  /** The text, or the failure's message, is the result that the model reads. A cancel interrupts it. */
  readonly run: (
    input: Input,
    context: { readonly cwd: string },
  ) => Effect.Effect<string, { readonly message: string }, R>
}

const describesObject = (ast: SchemaAST.AST): boolean => {
  if (ast._tag === "Suspend") return describesObject(ast.thunk())
  return ast._tag === "Union" ? ast.types.every(describesObject) : ast._tag === "Objects"
}

/** A tool of the embedding program's own, for the `tools` of `layer` or `toolRunner`. */
export const makeTool = <Input, R = never>({
  name,
  description,
  input,
  readOnly = false,
  title,
  run,
}: CustomTool<Input, R>): Tool<unknown, R> => {
  if (!/^[\w-]{1,64}$/.test(name))
    throw new TypeError(`${JSON.stringify(name)} is not a tool name: use 1 to 64 letters, digits, _ or -.`)
  if (!describesObject(SchemaAST.toEncoded(input.ast)))
    throw new TypeError(`The input of the tool ${name} must be a struct: the model sends only objects.`)
  const tool: Tool<Input, R> = {
    name,
    description,
    input,
    readOnly,
    kind: "other",
    title: title ?? (() => name),
    needs: () => Effect.succeed([{ _tag: "Use", tool: name, free: readOnly }]),
    run: (decoded, { cwd }) => Effect.map(run(decoded, { cwd }), (text) => ({ text })),
  }
  return tool
}
