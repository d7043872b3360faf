/** A command's options and operands, as most programs read them. */

export const operandsOf = (args: ReadonlyArray<string>): ReadonlyArray<string> => {
  const end = args.includes("--") ? args.indexOf("--") : args.length
  return args.filter((arg, index) => index > end || (index < end && !/^-./.test(arg)))
}

/** Programs take any start of a long option's name for the whole of it. */
export const hasOption = (args: ReadonlyArray<string>, short = "", long = ""): boolean =>
  args.some((arg) => {
    const name = /^--([^=]+)/.exec(arg)?.[1]
    if (name !== undefined) return long.split(" ").some((option) => option.startsWith(name))
    return Array.from(/^-([a-zA-Z\d]+)/.exec(arg)?.[1] ?? "").some((letter) => short.includes(letter))
  })
