/** A device's name, from its `User-Agent`. It is made only of the words here, so a client cannot choose its text. */

type Names = ReadonlyArray<readonly [RegExp, string]>

/** Each browser also claims to be those below it. */
const BROWSERS: Names = [
  [/Edg(A|iOS)?\//, "Edge"],
  [/OPR\//, "Opera"],
  [/SamsungBrowser\//, "Samsung Internet"],
  [/Firefox\/|FxiOS\//, "Firefox"],
  [/Chrome\/|CriOS\//, "Chrome"],
  [/Safari\//, "Safari"],
]

const SYSTEMS: Names = [
  [/iPhone/, "iPhone"],
  [/iPad/, "iPad"],
  [/Android/, "Android"],
  [/CrOS/, "ChromeOS"],
  [/Macintosh/, "Mac"],
  [/Windows/, "Windows"],
  [/Linux/, "Linux"],
]

export const deviceNameOf = (userAgent = ""): string => {
  const among = (names: Names): string | undefined => names.find(([pattern]) => pattern.test(userAgent))?.[1]
  const browser = among(BROWSERS) ?? "Unknown browser"
  const system = among(SYSTEMS)
  return system ? `${browser} on ${system}` : browser
}
