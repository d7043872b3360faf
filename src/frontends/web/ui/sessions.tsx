/** Every session, grouped by project. */
import type { VNode } from "preact"
import { useState } from "preact/hooks"
import type { SessionInfo } from "../../../acp/v1/wire.ts"
import { canNotify } from "../attention.ts"
import { useCell } from "../cell.ts"
import type { Directory } from "../directory.ts"
import { hrefOf, type Navigation } from "../navigation.ts"
import { Icon, IconButton } from "./icon.tsx"
import { NewSession } from "./new-session.tsx"

export const projectName = (cwd: string): string => cwd.split("/").findLast(Boolean) ?? cwd

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" })

const ageOf = (time: string): string => {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000)
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes} min`
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h` : DAY.format(Date.parse(time))
}

/** Sessions at work come first, in an order that does not change under a finger as their turns go on. */
const steadily = (sessions: ReadonlyArray<SessionInfo>): ReadonlyArray<SessionInfo> => {
  const isIdle = ({ _meta }: SessionInfo): boolean => _meta.tandem.activity === "idle"
  const atWork = sessions.filter((info) => !isIdle(info)).toSorted((a, b) => a.sessionId.localeCompare(b.sessionId))
  return [...atWork, ...sessions.filter(isIdle)]
}

const Entry = ({ info, isOpen }: { readonly info: SessionInfo; readonly isOpen: boolean }): VNode => {
  const { activity } = info._meta.tandem
  return (
    <li>
      <a href={hrefOf(info.sessionId)} aria-current={isOpen && "page"} title={info.title}>
        <span class="title">{info.title}</span>
        {activity === "idle" ? (
          <time dateTime={info.updatedAt}>{ageOf(info.updatedAt)}</time>
        ) : (
          <span class={`badge ${activity}`}>{activity === "waiting" ? "Needs answer" : "Running"}</span>
        )}
      </a>
    </li>
  )
}

interface Props {
  readonly directory: Directory
  readonly navigation: Navigation
}

export const Sessions = ({ directory, navigation }: Props): VNode => {
  const { sessions, hasMore, status, problem } = useCell(directory.listing)
  const openId = useCell(navigation.place).session?.state.get().id
  /** The folder that the dialog for a new session starts with, while that is open. */
  const [folder, setFolder] = useState<string>()
  const [mayAsk, setMayAsk] = useState(canNotify && Notification.permission === "default")
  const projects = new Map<string, Array<SessionInfo>>()
  for (const info of steadily(sessions ?? [])) projects.set(info.cwd, [...(projects.get(info.cwd) ?? []), info])

  const askToNotify = (): void => void Notification.requestPermission().then((given) => setMayAsk(given === "default"))

  return (
    <nav class="sessions" aria-label="Sessions">
      <header class="bar">
        <img src="/icon.svg" alt="" width={26} height={26} />
        <span class="brand">Tandem</span>
        {mayAsk && <IconButton icon="bell" label="Notify me of questions" onClick={askToNotify} />}
        <button type="button" class="button primary" onClick={() => setFolder(sessions?.[0]?.cwd ?? "")}>
          <Icon name="plus" /> New
          <span class="spoken"> session</span>
        </button>
      </header>
      {status === "offline" && (
        <p class="banner" role="status">
          <Icon name="spinner" /> Reconnecting…
        </p>
      )}
      {problem && <p class="banner error">{problem}</p>}
      <div class="projects">
        {[...projects].map(([cwd, infos]) => (
          <section key={cwd} aria-label={cwd}>
            <header>
              <Icon name="folder" />
              <h2>{projectName(cwd)}</h2>
              <span class="path" title={cwd}>
                <bdi>{cwd}</bdi>
              </span>
              <IconButton icon="plus" label={`New session in ${projectName(cwd)}`} onClick={() => setFolder(cwd)} />
            </header>
            <ul>
              {infos.map((info) => (
                <Entry key={info.sessionId} info={info} isOpen={info.sessionId === openId} />
              ))}
            </ul>
          </section>
        ))}
        {sessions?.length === 0 && (
          <div class="blank">
            <h2>No sessions yet</h2>
            <p>Start one here, in your editor or in a terminal.</p>
          </div>
        )}
        {hasMore && (
          <button type="button" class="button more-items" onClick={directory.showMore}>
            Show older sessions
          </button>
        )}
      </div>
      {folder !== undefined && (
        <NewSession
          folder={folder}
          directory={directory}
          navigation={navigation}
          onClose={() => setFolder(undefined)}
        />
      )}
    </nav>
  )
}
