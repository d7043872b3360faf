/** What is known of a command line once it has been read. Nothing here exists at run time. */
import type { Argument } from "./words.ts"

/** One simple command of a command line. */
export interface SimpleCommand {
  /** As it was typed, with its variable prefixes and without its redirections. */
  readonly source: string
  /** The same with quotes resolved. */
  readonly words: ReadonlyArray<string>
  /** Its program and its arguments, without the prefixes. */
  readonly own: ReadonlyArray<Argument>
  /** Its words as one line. */
  readonly spelled: string
  /** Where the shell will expand something, the text before that: all that is known of the command. */
  readonly known: string | undefined
}

/** One spelling of something that a line may run. */
export interface Invocation {
  readonly text: string
  /** Where an argument is filled in later, the text before it. */
  readonly known: string | undefined
  /** The outermost pipeline that it is part of. */
  readonly pipeline: number | undefined
}

export type Access = "Read" | "Edit"

export interface FileUse {
  readonly access: Access
  /** Absolute, and not normalised. */
  readonly path: string
  /** The line's own shell opens it, and not a program that the line starts. */
  readonly isDirect: boolean
}

export interface CommandLine {
  /** Those that the line's own shell runs. Each needs an allow rule. */
  readonly commands: ReadonlyArray<SimpleCommand>
  /** Allowing each command and file does not allow the line, since it does something else too. */
  readonly opaque: boolean
  /** Those commands and all that they may start, in each spelling. */
  readonly invocations: ReadonlyArray<Invocation>
  /** It may run commands that are not among those. */
  readonly hidesCode: boolean
  readonly files: ReadonlyArray<FileUse>
  /** How it may open files that are not among those. */
  readonly hiddenAccess: ReadonlyArray<Access>
  /** Its text that is data, with quotes and escapes resolved. */
  readonly data: ReadonlyArray<string>
}
