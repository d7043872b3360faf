/** The characters that are spelled out in whatever a user approves. */

/** Controls, format characters (bidi among them), all that is drawn as nothing, and spaces that are not a space. */
export const UNSEEN = /(?![\t\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u

/** As in `U+202E`. */
export const codePointName = (character: string): string =>
  `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`
