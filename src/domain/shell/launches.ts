/**
 * What one command may start in its turn. No program's options are known, so the word after an option is taken both
 * for its value and for an operand.
 */
import { isShell, WRAPPERS } from "./programs.ts"
import { type Argument, programName } from "./words.ts"

export type Launch =
  | { readonly _tag: "Command"; readonly words: ReadonlyArray<Argument> }
  | { readonly _tag: "Script"; readonly text: Argument }
  | { readonly _tag: "File"; readonly path: Argument }
  /** It runs what it reads from its standard input. */
  | { readonly _tag: "Input" }

type Arguments = ReadonlyArray<Argument>
/** Made one at a time, so that a caller can stop when it has done enough work. */
type Launches = Generator<Launch, void, void>

/** Stands for what `xargs` or `find` fills in. */
const FILLED_IN: Argument = { value: "{}", isKnown: false }

/** `docker` and `docker compose`, for `docker compose exec`. */
const LEADS_TO_WRAPPER = new Set(
  [...WRAPPERS.keys()].flatMap((key) => Array.from(key.matchAll(/ /g), ({ index }) => key.slice(0, index))),
)

const isOption = ({ value }: Argument): boolean => /^[-+]./.test(value)

const isScript = ({ value }: Argument): boolean => /[\s;|&<>]/.test(value)

const followsOption = (args: Arguments, index: number): boolean =>
  /^[-+](?!-$|-no-)[^=]+$/.test(args[index - 1]?.value ?? "")

/** Each place where the first operand, or one of the `more` after it, could stand. */
const operandPlaces = (args: Arguments, more: number): ReadonlyArray<number> => {
  const places: Array<number> = []
  let left = more
  for (const [index, arg] of args.entries()) {
    if (isOption(arg) || arg.value === "-") continue
    const isAssignment = /^\w+=/.test(arg.value)
    if (!isAssignment || isScript(arg)) places.push(index)
    if (!isAssignment && !followsOption(args, index) && left-- === 0) break
  }
  return places
}

/** The arguments, and the same less leading options: `git -C folder push` is still `git push`. */
export function* lessOptions(args: Arguments): Generator<Arguments, void, void> {
  yield args
  for (const index of operandPlaces(args, 0)) {
    if (index > 0 && (args[index]?.isKnown || !followsOption(args, index))) yield args.slice(index)
  }
}

const script = (args: Arguments): Launch => ({
  _tag: "Script",
  text: { value: args.map(({ value }) => value).join(" "), isKnown: args.every(({ isKnown }) => isKnown) },
})

const command = (words: Arguments): Launch => ({
  _tag: "Command",
  words: words.map((word) => (word.value === FILLED_IN.value ? FILLED_IN : word)),
})

function* ofShell(args: Arguments): Launches {
  const places = operandPlaces(args, 0)
  const file = places.find((index) => !followsOption(args, index))
  const options = args.slice(0, file)
  const flag = options.findIndex(({ value }) => /^(-(?=[a-zA-Z]+$).*c.*|--command)$/.test(value))
  if (flag >= 0)
    return yield script(
      args
        .slice(flag + 1)
        .filter((arg) => !isOption(arg))
        .slice(0, 1),
    )
  for (const index of places) yield { _tag: "File", path: args[index] ?? FILLED_IN }
  const hasFile = file !== undefined && !/^\/(dev|proc)\//.test(args[file]?.value ?? "")
  if (!hasFile || options.some(({ value }) => /^-(?=[a-z]*$)($|.*s)/.test(value))) yield { _tag: "Input" }
}

function* ofFind(args: Arguments): Launches {
  let start: number | undefined
  for (const [index, { value }] of args.entries()) {
    if (start === undefined) start = /^-(exec|ok)(dir)?$/.test(value) ? index + 1 : undefined
    else if (value === ";" || (value === "+" && args[index - 1]?.value === "{}")) {
      yield command(args.slice(start, index))
      start = undefined
    }
  }
  if (start !== undefined) yield command(args.slice(start))
}

function* ofWrapper(name: string, args: Arguments): Launches {
  if (LEADS_TO_WRAPPER.has(name)) {
    for (const index of operandPlaces(args, 0)) {
      const longer = `${name} ${args[index]?.value}`
      if (WRAPPERS.has(longer) || LEADS_TO_WRAPPER.has(longer)) return yield* ofWrapper(longer, args.slice(index + 1))
    }
  }
  const operands = WRAPPERS.get(name)
  if (operands === undefined || (name === "command" && /^-[vV]$/.test(args[0]?.value ?? ""))) return
  const places = operandPlaces(args, operands)
  const filledIn = name === "xargs" || name === "parallel" ? [FILLED_IN] : []
  for (const index of places) {
    const word = args[index] ?? FILLED_IN
    if (word.value === FILLED_IN.value && followsOption(args, index)) continue
    yield isScript(word) ? script([word]) : command([...args.slice(index), ...filledIn])
  }
  for (const { value, isKnown } of args.slice(0, places.at(-1))) {
    const attached = /^(?:--[\w-]+=|-[a-zA-Z])(.*\s.*)$/s.exec(value)?.[1]
    if (attached) yield script([{ value: attached, isKnown }])
  }
  // These hand their words to a shell as one line.
  if (name === "ssh" || name === "watch") yield script(args)
  if (places.length <= operands) yield { _tag: "Input" }
}

export function* launchesOf(word: string, args: Arguments): Launches {
  const name = programName(word)
  if (isShell(name)) yield* ofShell(args)
  else if (name === "eval") yield script(args)
  else if (name === "trap") yield script(args.filter((arg) => !isOption(arg)).slice(0, 1))
  else if (name === "find") yield* ofFind(args)
  else yield* ofWrapper(name, args)
}
