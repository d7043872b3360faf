export class UsageError extends Error {}

export function parseArguments(args, known = {}) {
  const words = []
  const options = {}
  for (let i = 0; i < args.length; i++) {
    const name = args[i].slice(2)
    if (!args[i].startsWith("--")) words.push(args[i])
    else if (known[name] === "flag") options[name] = true
    else throw new UsageError(`Unknown option ${args[i]}`)
  }
  return { words, options }
}
