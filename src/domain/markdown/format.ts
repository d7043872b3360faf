/** Puts text from elsewhere into Markdown, so that nothing in it can close its code span or its fence. */

const ticksFor = (text: string, least: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least))

export const code = (text: string): string => {
  const ticks = ticksFor(text, 1)
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text}\``
}

export const bullets = (lines: ReadonlyArray<string>): string => lines.map((line) => `- ${line}`).join("\n")

export const fenced = (text: string, language = ""): string =>
  `${ticksFor(text, 3)}${language}\n${text.trimEnd()}\n${ticksFor(text, 3)}`
