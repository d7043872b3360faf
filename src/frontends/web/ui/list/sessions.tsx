/** Every session: those that wait for an answer, and then the rest by project. Or else those that a search finds. */
import type { VNode } from "preact"
import { useEffect, useState } from "preact/hooks"
import type { SessionInfo } from "../../../../acp/v1/wire.ts"
import { count } from "../../../../domain/text.ts"
import { useCell } from "../../cell.ts"
import type { Gateway } from "../../connection/gateway.ts"
import type { Navigation } from "../../navigation.ts"
import type { Notifications } from "../../notifications.ts"
import { baseName } from "../base-name.ts"
import { Icon, IconButton } from "../icon.tsx"
import { Bell, BellProblem } from "./bell.tsx"
import { DevicesButton } from "./devices.tsx"
import { NewSession } from "./new-session.tsx"
import { type Search, useSearch } from "./search.ts"
import { SessionRows } from "./session-rows.tsx"

/** Ages are shown in minutes. */
const AGE_TICK_MS = 30_000

const withActivity = (sessions: ReadonlyArray<SessionInfo>, activity: string): ReadonlyArray<SessionInfo> =>
  sessions.filter(({ _meta }) => _meta.tandem.activity === activity)

/** An order that does not change under a finger as turns go on. */
const inStableOrder = (sessions: ReadonlyArray<SessionInfo>): ReadonlyArray<SessionInfo> =>
  sessions.toSorted((a, b) => a.sessionId.localeCompare(b.sessionId))

const summaryOf = ({ found, problem }: Search): string => {
  if (found === undefined) return problem ?? "Searching…"
  if (found.nextCursor) return `The newest ${found.sessions.length} matches. Add a word to narrow them.`
  return found.sessions.length === 0
    ? "No session has those words."
    : `${count(found.sessions.length, "session")} found`
}

const Unreadable = ({ paths }: { readonly paths: ReadonlyArray<string> }): VNode => (
  <details class="unreadable">
    <summary>{count(paths.length, "session")} cannot be read</summary>
    {paths.map((path) => (
      <code key={path}>{path}</code>
    ))}
  </details>
)

interface Props {
  readonly gateway: Gateway
  readonly navigation: Navigation
  readonly notifications: Notifications
}

export const SessionsPanel = ({ gateway, navigation, notifications }: Props): VNode => {
  const { sessions, unreadable, hasMore, status, problem } = useCell(gateway.listing)
  const openId = useCell(navigation.place).session?.state.get().id
  /** The folder that the dialog for a new session starts with, while that is open. */
  const [folder, setFolder] = useState<string>()
  const [typed, setTyped] = useState("")
  const query = typed.trim()
  const search = useSearch(gateway, query)
  const all = sessions ?? []
  const waiting = inStableOrder(withActivity(all, "waiting"))
  const projects = new Map<string, Array<SessionInfo>>()
  for (const info of [...inStableOrder(withActivity(all, "running")), ...withActivity(all, "idle")])
    projects.set(info.cwd, [...(projects.get(info.cwd) ?? []), info])
  const [, setNow] = useState(0)
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), AGE_TICK_MS)
    return () => clearInterval(timer)
  }, [])

  return (
    <nav class="sessions" aria-label="Sessions">
      <header class="bar">
        <img src="/icon.svg" alt="" width={26} height={26} />
        <span class="brand">Tandem</span>
        <Bell notifications={notifications} />
        <DevicesButton gateway={gateway} />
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
      <BellProblem notifications={notifications} />
      <div class="projects">
        {(all.length > 0 || typed) && (
          <div class="search" role="search">
            <Icon name="search" />
            <input
              type="search"
              aria-label="Search sessions"
              placeholder="Search sessions"
              autocapitalize="off"
              value={typed}
              onInput={(event) => setTyped(event.currentTarget.value)}
            />
          </div>
        )}
        {search.found && search.found.sessions.length > 0 && (
          <section aria-label="Matches">
            <SessionRows
              sessions={search.found.sessions}
              openId={openId}
              detailsOf={({ cwd, _meta }) => [baseName(cwd), _meta.tandem.excerpt]}
            />
          </section>
        )}
        <p class="remark" aria-live="polite">
          {query && summaryOf(search)}
        </p>
        {!query && waiting.length > 0 && (
          <section class="asking" aria-label="Needs an answer">
            <header>
              <Icon name="alert" />
              <h2>{waiting.length === 1 ? "1 needs" : `${waiting.length} need`} an answer</h2>
            </header>
            <SessionRows
              sessions={waiting}
              openId={openId}
              detailsOf={({ cwd, _meta }) => [baseName(cwd), _meta.tandem.question?.title]}
              hidesStatus
            />
          </section>
        )}
        {unreadable.length > 0 && <Unreadable paths={unreadable} />}
        {(query ? [] : [...projects]).map(([cwd, infos]) => (
          <section key={cwd} aria-label={cwd}>
            <header>
              <Icon name="folder" />
              <h2>{baseName(cwd)}</h2>
              <span class="path" title={cwd}>
                <bdi>{cwd}</bdi>
              </span>
              <IconButton icon="plus" label={`New session in ${baseName(cwd)}`} onClick={() => setFolder(cwd)} />
            </header>
            <SessionRows sessions={infos} openId={openId} detailsOf={({ _meta }) => [_meta.tandem.worktree?.branch]} />
          </section>
        ))}
        {sessions?.length === 0 && (
          <div class="blank">
            <h2>No sessions yet</h2>
            <p>Start one here, in your editor or in a terminal.</p>
          </div>
        )}
        {hasMore && !query && (
          <button type="button" class="button more-items" onClick={gateway.showMore}>
            Show older sessions
          </button>
        )}
      </div>
      {folder !== undefined && (
        <NewSession folder={folder} gateway={gateway} navigation={navigation} onClose={() => setFolder(undefined)} />
      )}
    </nav>
  )
}
