/** Something that the model is told once, and again whenever it changes. */
export interface Fact {
  readonly topic: string
  /** An empty one says nothing, unless it takes back something said before. */
  readonly text: string
  /** What it then says. */
  readonly retraction?: string
}

/** Text from elsewhere, which must not be able to end the reminder that quotes it. */
export const quotable = (text: string): string => text.replace(/<(?=\/?system-reminder)/gi, "&lt;")
