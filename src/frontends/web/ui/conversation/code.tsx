import type { ComponentChildren, VNode } from "preact"
import { useEffect, useMemo, useState } from "preact/hooks"
import { MAX_HIGHLIGHT_CHARS } from "../../../../domain/limits.ts"
import { makeCell, useCell } from "../../cell.ts"
import { IconButton } from "../icon.tsx"

const COPIED_MS = 1500

const highlighter = makeCell<{ readonly highlight?: (code: string, language: string) => ComponentChildren }>({})

export const Code = ({ code, language }: { readonly code: string; readonly language: string }): VNode => {
  const { highlight } = useCell(highlighter)
  const [isCopied, setCopied] = useState(false)
  useEffect(() => {
    if (language && !highlight) import("./highlight.tsx").then(highlighter.set, () => {})
  }, [language, highlight])
  const drawn = useMemo(
    () => (highlight && code.length <= MAX_HIGHLIGHT_CHARS ? highlight(code, language) : code),
    [code, language, highlight],
  )
  const copy = (): void =>
    void navigator.clipboard.writeText(code).then(
      () => {
        setCopied(true)
        setTimeout(() => setCopied(false), COPIED_MS)
      },
      () => {},
    )
  return (
    <div class="code">
      <div class="code-bar">
        <span>{language}</span>
        {isSecureContext && (
          <IconButton icon={isCopied ? "check" : "copy"} label={isCopied ? "Copied" : "Copy code"} onClick={copy} />
        )}
      </div>
      <pre tabIndex={0}>
        <code>{drawn}</code>
      </pre>
    </div>
  )
}
