/** Custom headers for a model's API, as users write them in a variable: one `Name: value` a line. */

export const parseHeaders = (lines: string = ""): ReadonlyArray<readonly [name: string, value: string]> =>
  lines.split("\n").flatMap((line) => {
    const colon = line.indexOf(":")
    return colon < 0 ? [] : [[line.slice(0, colon).trim(), line.slice(colon + 1).trim()]]
  })

const SECRET_NAME = /auth|key|token|secret|passw|credential|cookie|signature|bearer|jwt/i

/**
 * The secrets in a header. Only its name can say that there are any: a project's or a team's name is a common value,
 * and blanking that would mangle ordinary text. A token is a secret without its scheme too.
 */
export const secretsIn = ([name, value]: readonly [string, string]): ReadonlyArray<string> =>
  SECRET_NAME.test(name) ? [value.replace(/^(bearer|basic|token)\s+/i, "")] : []
