import type { ComponentChildren } from "preact"

/** Controls, format characters (bidi among them), all that is drawn as nothing, and spaces that are not a space. */
const UNSEEN = /((?![\t\n ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u

const nameOf = (character: string): string =>
  `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`

/** Text that a user may be approving. Each character that would hide, or reorder its neighbours, is spelled out. */
export const Exact = ({ text }: { readonly text: string }): ComponentChildren =>
  text.split(UNSEEN).map((part, index) => (index % 2 === 0 ? part : <mark class="unseen">{nameOf(part)}</mark>))
