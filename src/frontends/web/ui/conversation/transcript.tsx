/** The conversation. Only a window of its items is in the document, and the window moves as the user scrolls. */
import type { ComponentChildren, VNode } from "preact"
import { useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks"
import type { PromptBlock } from "../../../../domain/prompt.ts"
import { callsUnder, isOutdated, type Item } from "../../../view/view.ts"
import { baseName } from "../base-name.ts"
import { Fold } from "../fold.tsx"
import { Icon, IconButton } from "../icon.tsx"
import { Call, Picture, Subagent } from "./call.tsx"
import { Markdown } from "./markdown.tsx"

const WINDOW_ITEMS = 120
const STEP_ITEMS = 40
const AT_END_PX = 40
const NEAR_EDGE_PX = 600

/** Some editors do not encode their paths. */
const fileName = (uri: string): string => {
  const name = baseName(uri)
  try {
    return decodeURIComponent(name)
  } catch {
    return name
  }
}

export const PromptPart = (block: PromptBlock): VNode => {
  if (block.type === "text") return <p>{block.text}</p>
  if (block.type === "image") return <Picture {...block} />
  const { uri } = block.type === "resource" ? block.resource : block
  return (
    <span class="attachment" title={uri}>
      <Icon name="file" />
      {fileName(uri)}
    </span>
  )
}

/** `calls` are the cards of a subagent's calls, for the item that runs one. */
const draw = (item: Item, calls: ReadonlyArray<VNode> | undefined): VNode => {
  switch (item.kind) {
    case "user":
      return (
        <div class="user">
          <h2 class="spoken">Prompt</h2>
          {item.prompt.map(PromptPart)}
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
      return calls ? <Subagent call={item.call} calls={calls} /> : <Call call={item.call} />
    case "notice":
      return (
        <p class={`notice ${item.severity}`}>
          <Icon name="alert" />
          <span>
            {item.text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 0 ? part : <code>{part}</code>))}
          </span>
        </p>
      )
  }
}

/** An item that cannot be drawn must not take the page, and its questions, with it. */
const Row = ({ item, calls }: { readonly item: Item; readonly calls?: ReadonlyArray<VNode> }): VNode => {
  const failure: unknown = useErrorBoundary()[0]
  const drawn = useMemo(() => draw(item, calls), [item, calls])
  return failure ? <p class="plain">{"text" in item ? item.text : "This could not be shown."}</p> : drawn
}

/** The indexes of the items that stand by themselves. A subagent's calls are drawn inside its card. */
const topLevel = (items: ReadonlyArray<Item>): ReadonlyArray<number> =>
  [...items.keys()].filter((index) => {
    const item = items[index]
    return item?.kind !== "call" || item.parent === undefined
  })

interface Props {
  readonly items: ReadonlyArray<Item>
  /** The call that the open question already shows. */
  readonly askedId: string | undefined
  /** Whenever this grows, the view returns to the end. */
  readonly sent: number
  readonly children: ComponentChildren
}

/** Where the reader is. It changes with every scroll, so it is not state. */
interface Reading {
  follows: boolean
  top: number
  /** Following has stopped only for what the user is opening. */
  isOpening?: boolean
  /** An item in sight, and where it must still be once the window has moved. */
  anchor?: { readonly element: Element; readonly top: number }
}

export const Transcript = ({ items, askedId, sent, children }: Props): VNode => {
  const [scroller, column] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)]
  /** The first item drawn while the user reads back. Undefined while the view follows the end. */
  const [held, setHeld] = useState<number>()
  const reading = useRef<Reading>({ follows: true, top: 0 }).current
  const indexes = useMemo(() => topLevel(items), [items])
  const first = held ?? Math.max(0, indexes.length - STEP_ITEMS)
  const hasLater = first + WINDOW_ITEMS < indexes.length

  const scrollBy = (distance: number): void => {
    scroller.current?.scrollBy(0, distance)
    reading.top = scroller.current?.scrollTop ?? 0
  }
  const toEnd = (): void => scrollBy(scroller.current?.scrollHeight ?? 0)
  const hold = (index: number | undefined): void => {
    reading.follows = index === undefined
    setHeld(index)
  }
  const follow = (): void => {
    hold(undefined)
    toEnd()
  }
  const move = (by: number): void => {
    const element = [...(column.current?.querySelectorAll(":scope > div") ?? [])].find(
      (item) => item.getBoundingClientRect().bottom > 0,
    )
    reading.anchor = element && { element, top: element.getBoundingClientRect().top }
    hold(Math.max(0, first + by))
  }
  const onScroll = ({ currentTarget: box }: { readonly currentTarget: HTMLElement }): void => {
    const [went, left] = [box.scrollTop - reading.top, box.scrollHeight - box.scrollTop - box.clientHeight]
    reading.top = box.scrollTop
    if (!hasLater && left < AT_END_PX) hold(undefined)
    else if (went > 0 && hasLater && left < NEAR_EDGE_PX) move(STEP_ITEMS)
    else if (went < 0 && first > 0 && box.scrollTop < NEAR_EDGE_PX) move(-STEP_ITEMS)
    else if (went < 0) hold(first)
  }
  /** What the user opens stays where it was tapped, though that takes the end out of sight. */
  const onClick = ({ target }: Event): void => {
    if (!reading.follows || !(target instanceof Element) || !target.closest('[aria-expanded="false"]')) return
    reading.isOpening = true
    hold(first)
  }
  const onResize = (): void => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = scroller.current ?? {}
    if (reading.follows) toEnd()
    else if (reading.isOpening && scrollHeight - scrollTop - clientHeight < 1) hold(undefined)
    reading.isOpening = false
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(onResize)
    for (const { current } of [scroller, column]) if (current) observer.observe(current)
    return () => observer.disconnect()
  }, [])
  useLayoutEffect(follow, [sent])
  useLayoutEffect(() => {
    const { follows, anchor } = reading
    if (follows) toEnd()
    else if (anchor) scrollBy(anchor.element.getBoundingClientRect().top - anchor.top)
    reading.anchor = undefined
  }, [first])

  const row = (item: Item | undefined, key: number): VNode | undefined => {
    if (item?.kind !== "call") return item && !isOutdated(items, key) ? <Row key={key} item={item} /> : undefined
    const { call } = item
    if (call.toolCallId === askedId) return undefined
    if (call.name !== "task" || item.parent !== undefined) return <Row key={key} item={item} />
    return <Row key={key} item={item} calls={callsUnder({ items }, key).flatMap((under, at) => row(under, at) ?? [])} />
  }
  const more = (label: string, by: number): VNode => (
    <button type="button" class="button more-items" onClick={() => move(by)}>
      {label}
    </button>
  )
  return (
    <div class="transcript">
      <div class="scroller" ref={scroller} onScroll={onScroll} role="region" aria-label="Conversation" tabIndex={0}>
        <div class="column" ref={column} onClickCapture={onClick}>
          {first > 0 && more("Show earlier messages", -STEP_ITEMS)}
          {indexes.slice(first, first + WINDOW_ITEMS).map((index) => row(items[index], index))}
          {hasLater ? more("Show later messages", STEP_ITEMS) : children}
        </div>
      </div>
      {held !== undefined && <IconButton class="to-end" icon="down" label="Go to the latest" onClick={follow} />}
    </div>
  )
}
