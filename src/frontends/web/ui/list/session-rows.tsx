/** The rows of the list of sessions. */
import type { VNode } from "preact"
import type { SessionInfo } from "../../../../acp/v1/wire.ts"
import { hrefOf } from "../../navigation.ts"

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" })

const ageOf = (time: string): string => {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000)
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes} min`
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h` : DAY.format(Date.parse(time))
}

const Status = ({ info: { updatedAt, _meta } }: { readonly info: SessionInfo }): VNode => {
  const { activity } = _meta.tandem
  if (activity === "idle") return <time dateTime={updatedAt}>{ageOf(updatedAt)}</time>
  return <span class={`badge ${activity}`}>{activity === "waiting" ? "Needs answer" : "Running"}</span>
}

interface Props {
  readonly sessions: ReadonlyArray<SessionInfo>
  readonly openId: string | undefined
  /** The parts of a row's second line. */
  readonly detailsOf: (info: SessionInfo) => ReadonlyArray<string | undefined>
  /** Where a heading shows it for all of them. It is still spoken. */
  readonly hidesStatus?: boolean
}

export const SessionRows = ({ sessions, openId, detailsOf, hidesStatus }: Props): VNode => (
  <ul>
    {sessions.map((info) => {
      const detail = detailsOf(info).filter(Boolean).join(" · ")
      return (
        <li key={info.sessionId}>
          <a href={hrefOf(info.sessionId)} aria-current={info.sessionId === openId && "page"} title={info.title}>
            <span class="lines">
              <span class="title">{info.title}</span>
              {hidesStatus && (
                <span class="spoken">
                  <Status info={info} />
                </span>
              )}
              {detail && <span class="detail">{detail}</span>}
            </span>
            {!hidesStatus && <Status info={info} />}
          </a>
        </li>
      )
    })}
  </ul>
)
