import type { ComponentChildren, VNode } from "preact"
import { codePointName, UNSEEN } from "../../../view/unseen.ts"

/** A variation selector or a joiner where it only shapes an emoji, and so can be seen. */
const IN_EMOJI =
  /(?<=\p{Extended_Pictographic})\uFE0F|(?<=[#*\d])\uFE0F(?=\u20E3)|(?<=\p{Extended_Pictographic}[\uFE0F\p{Emoji_Modifier}]?)\u200D(?=\p{Extended_Pictographic})/u

const SPELLED = new RegExp(`(?!${IN_EMOJI.source})(${UNSEEN.source})`, "u")

/** Text that a user may be approving. Each character that would hide, or reorder its neighbours, is spelled out. */
export const Exact = ({ text }: { readonly text: string }): ComponentChildren =>
  text.split(SPELLED).map((part, index) => (index % 2 === 0 ? part : <mark class="unseen">{codePointName(part)}</mark>))

/** A title that ends in a path. Where it does not fit, the folder is cut and the file's name stays. */
export const PathTitle = ({ text }: { readonly text: string }): VNode => {
  const at = Math.max(0, text.lastIndexOf("/"))
  return (
    <span class="title with-path">
      <span class="folder">
        {text
          .slice(0, at)
          .split(/(?=\/)/)
          .map((part) => [<Exact text={part} />, <wbr />])}
      </span>
      <span class="name">
        <Exact text={text.slice(at)} />
      </span>
    </span>
  )
}
