import type { VNode } from "preact"

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z"

/** Strokes on a grid of 24. */
const PATHS = {
  back: "M15 5l-7 7 7 7",
  chevron: "M9 6l6 6-6 6",
  plus: "M12 5v14M5 12h14",
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6 6l12 12M18 6L6 18",
  up: "M12 19V5M6 11l6-6 6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  stop: "M8 8h8v8H8zM10 10h4v4h-4zM12 11v2",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  bell: "M6 17v-6a6 6 0 0 1 12 0v6l1.5 1h-15zM10 21h4",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  folder: "M3 6h6l2 2.5h10V19H3z",
  file: "M6 3h8l4 4v14H6zM9.5 12h5M9.5 16h5",
  photo: "M4 5h16v14H4zM4 16l5-5 5 5 2.5-2.5L20 17M15.5 9v.01",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM12 10a3 3 0 1 0 0 6 3 3 0 0 0 0-6z",
  diff: "M6 3h8l4 4v14H6zM12 8v6M9 11h6M9 17h6",
  pencil: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  prompt: "M5 7l5 5-5 5M13 17h6",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  globe: `${RING}M3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18`,
  list: "M10 6h10M10 12h10M10 18h10M4 6h1.5M4 12h1.5M4 18h1.5",
  spark: "M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z",
  box: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  alert: `${RING}M12 7.5v5.5M12 16.5v.01`,
  more: "M5 12a.6.6 0 1 0 .01 0M12 12a.6.6 0 1 0 .01 0M19 12a.6.6 0 1 0 .01 0",
  fork: "M12 21v-8L6 7V3M12 13l6-6V3",
  phone: "M9 3h6a2 2 0 0 1 2 2v14a2 2 0 0 1-2 2H9a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM11 17.5h2",
  ring: RING,
  spinner: "M12 3a9 9 0 0 1 9 9 9 9 0 0 1-9 9 9 9 0 0 1-9-9",
}

export type IconName = keyof typeof PATHS

/** Without a label it is decoration. */
export const Icon = ({ name, label }: { readonly name: IconName; readonly label?: string }): VNode => (
  <svg class={`icon icon-${name}`} viewBox="0 0 24 24" role="img" aria-label={label} aria-hidden={!label}>
    <path d={PATHS[name]} />
  </svg>
)

interface IconButtonProps {
  readonly icon: IconName
  readonly label: string
  readonly onClick: () => void
  readonly disabled?: boolean
  readonly class?: string
}

export const IconButton = ({ icon, label, class: look = "", ...rest }: IconButtonProps): VNode => (
  <button type="button" class={`icon-button ${look}`} aria-label={label} title={label} {...rest}>
    <Icon name={icon} />
  </button>
)
