import { parseArguments, UsageError } from "./src/arguments.js"
import { commands } from "./src/commands.js"

try {
  const [name, ...rest] = process.argv.slice(2)
  if (!Object.hasOwn(commands, name)) throw new UsageError(`Commands: ${Object.keys(commands).join(", ")}`)
  const { words, options } = parseArguments(rest, commands[name].options)
  for (const line of commands[name].run(words, options)) console.log(line)
} catch (error) {
  if (!(error instanceof UsageError)) throw error
  console.error(error.message)
  process.exitCode = 2
}
