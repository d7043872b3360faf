import { useLayoutEffect, useState } from "preact/hooks"

/** State that lives outside the components that draw it. */
export interface Cell<A> {
  readonly get: () => A
  readonly set: (change: Partial<A>) => void
  readonly watch: (watcher: () => void) => () => void
}

export const makeCell = <A extends object>(initial: A): Cell<A> => {
  let value = initial
  const watchers = new Set<() => void>()
  return {
    get: () => value,
    set: (change) => {
      value = { ...value, ...change }
      for (const watcher of watchers) watcher()
    },
    watch: (watcher) => {
      watchers.add(watcher)
      return () => void watchers.delete(watcher)
    },
  }
}

export const useCell = <A>(cell: Cell<A>): A => {
  const [, redraw] = useState(cell.get)
  useLayoutEffect(() => {
    redraw(cell.get)
    return cell.watch(() => redraw(cell.get))
  }, [cell])
  return cell.get()
}
