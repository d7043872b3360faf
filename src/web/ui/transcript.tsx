/** The conversation. Only its latest items are in the document until the user scrolls back for more. */
import type { ComponentChildren, VNode } from "preact"
import { useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks"
import type { PromptBlock } from "../../domain/prompt.ts"
import type { Item } from "../../view/view.ts"
import { Call, Picture } from "./call.tsx"
import { Fold } from "./fold.tsx"
import { Icon, IconButton } from "./icon.tsx"
import { Markdown } from "./markdown.tsx"

const PAGE_ITEMS = 50
const NEAR_END_PX = 40
const NEAR_START_PX = 600

const Block = (block: PromptBlock): VNode => {
  if (block.type === "text") return <p>{block.text}</p>
  if (block.type === "image") return <Picture {...block} />
  const { uri } = block.type === "resource" ? block.resource : block
  return (
    <span class="attachment" title={uri}>
      <Icon name="file" />
      {uri.split("/").at(-1) || uri}
    </span>
  )
}

const draw = (item: Item): VNode => {
  switch (item.kind) {
    case "user":
      return (
        <div class="user">
          <h2 class="spoken">Prompt</h2>
          {item.prompt.map(Block)}
        </div>
      )
    case "agent":
      return <Markdown text={item.text} />
    case "thought":
      return (
        <Fold class="thought" summary={[<Icon name="spark" />, "Thinking"]}>
          {() => <Markdown text={item.text} />}
        </Fold>
      )
    case "call":
      return <Call call={item.call} />
    case "notice":
      return (
        <p class={`notice ${item.severity}`}>
          <Icon name="alert" />
          <span>{item.text}</span>
        </p>
      )
  }
}

/** An item that cannot be drawn must not take the page, and its questions, with it. */
const Row = ({ item }: { readonly item: Item }): VNode => {
  const failure: unknown = useErrorBoundary()[0]
  const drawn = useMemo(() => draw(item), [item])
  return failure ? <p class="plain">{"text" in item ? item.text : "This could not be shown."}</p> : drawn
}

interface Props {
  readonly items: ReadonlyArray<Item>
  /** The call that the open question already shows. */
  readonly askedId: string | undefined
  /** Whenever this grows, the view returns to the end. */
  readonly sent: number
  readonly children: ComponentChildren
}

export const Transcript = ({ items, askedId, sent, children }: Props): VNode => {
  const [scroller, column] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)]
  /** The first item drawn while the user reads back. Undefined while the view follows the end. */
  const [held, setHeld] = useState<number>()
  const scroll = useRef({ follows: true, top: 0, fromEnd: 0 }).current
  const first = held ?? Math.max(0, items.length - PAGE_ITEMS)

  const toEnd = (): void => {
    scroller.current?.scrollTo(0, scroller.current.scrollHeight)
    scroll.top = scroller.current?.scrollTop ?? 0
  }
  const hold = (index: number): void => ((scroll.follows = false), setHeld(index))
  const follow = (): void => ((scroll.follows = true), setHeld(undefined), toEnd())
  const showEarlier = (): void => {
    scroll.fromEnd = (scroller.current?.scrollHeight ?? 0) - (scroller.current?.scrollTop ?? 0)
    hold(Math.max(0, first - PAGE_ITEMS))
  }
  const onScroll = ({ currentTarget: box }: { readonly currentTarget: HTMLElement }): void => {
    const wentUp = box.scrollTop < scroll.top
    scroll.top = box.scrollTop
    if (box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX) {
      scroll.follows = true
      setHeld(undefined)
    } else if (wentUp && first > 0 && box.scrollTop < NEAR_START_PX) showEarlier()
    else if (wentUp) hold(first)
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => scroll.follows && toEnd())
    for (const { current } of [scroller, column]) if (current) observer.observe(current)
    return () => observer.disconnect()
  }, [])
  useLayoutEffect(follow, [sent])
  useLayoutEffect(() => {
    if (scroll.follows) toEnd()
    else if (scroll.fromEnd > 0) scroller.current?.scrollTo(0, scroller.current.scrollHeight - scroll.fromEnd)
    scroll.fromEnd = 0
  }, [first])

  return (
    <div class="transcript">
      <div class="scroller" ref={scroller} onScroll={onScroll} role="region" aria-label="Conversation" tabIndex={0}>
        <div class="column" ref={column}>
          {first > 0 && (
            <button type="button" class="button earlier" onClick={showEarlier}>
              Show earlier messages
            </button>
          )}
          {items
            .slice(first)
            .map((item, index) =>
              item.kind === "call" && item.call.toolCallId === askedId ? null : <Row key={first + index} item={item} />,
            )}
          {children}
        </div>
      </div>
      {held !== undefined && <IconButton class="to-end" icon="down" label="Go to the latest" onClick={follow} />}
    </div>
  )
}
