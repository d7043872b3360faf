/** One session's screen. */
import type { VNode } from "preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import { head } from "../../../../domain/text.ts"
import type { View } from "../../../view/view.ts"
import { useCell } from "../../cell.ts"
import type { Gateway } from "../../connection/gateway.ts"
import type { Navigation } from "../../navigation.ts"
import { callIdOf, type OpenSession, type SessionState } from "../../open-session.ts"
import { baseName } from "../base-name.ts"
import { Composer } from "../composer/composer.tsx"
import { OutgoingMessage } from "../conversation/outgoing.tsx"
import { PromptPart, Transcript } from "../conversation/transcript.tsx"
import { Icon, IconButton } from "../icon.tsx"
import { hasKeyboard } from "../keyboard.ts"
import { ChangesButton } from "./changes-button.tsx"
import { MissingFolder } from "./missing-folder.tsx"
import { Plan, Usage } from "./progress.tsx"
import { QuestionPanel, spokenQuestion } from "./question.tsx"
import { SessionMenu } from "./session-menu.tsx"

const SPOKEN_CHARS = 600

/** A screen reader hears a reply once it is whole, rather than chunk by chunk. */
const announcement = ({ questions: [question], view: { running, items } }: SessionState): string => {
  const last = items.at(-1)
  if (question) return spokenQuestion(question)
  if (running) return "Working."
  return last && "text" in last ? head(last.text, SPOKEN_CHARS) : ""
}

/** A prompt that got no further is sent again. After work on it, the model is told to go on from there. */
const retryText = ({ items }: View): string => {
  const last = items.findLast(({ kind }) => kind !== "notice")
  const [only, ...others] = last?.kind === "user" ? last.prompt : []
  return only?.type === "text" && others.length === 0 ? only.text : "Go on."
}

interface Props {
  readonly session: OpenSession
  readonly gateway: Gateway
  readonly navigation: Navigation
}

export const SessionScreen = ({ session, gateway, navigation }: Props): VNode => {
  const [state, listing] = [useCell(session.state), useCell(gateway.listing)]
  const { sessions = [] } = listing
  const { id = "", cwd = "", status, problem, warning, view, outbox, questions } = state
  const [question] = questions
  const main = useRef<HTMLElement>(null)
  const [sent, setSent] = useState(0)
  const isEmpty = view.items.length + outbox.length === 0
  const title = view.title ?? sessions.find(({ sessionId }) => sessionId === id)?.title
  const waiting = sessions.filter((other) => other.sessionId !== id && other._meta.tandem.activity === "waiting").length

  // A session that has just been started has nothing to read, so even a touch screen's keyboard is wanted.
  const wantsTyping = hasKeyboard() || (isEmpty && status === "live")
  const focus = (): void => main.current?.querySelector<HTMLElement>(wantsTyping ? "textarea" : "h1")?.focus()
  useLayoutEffect(() => void (question || focus()), [])

  return (
    <main class="session" ref={main}>
      <header class="bar">
        <a class="icon-button back" href="#" aria-label={waiting > 0 ? `Sessions, ${waiting} waiting` : "Sessions"}>
          <Icon name="back" />
          {waiting > 0 && <span class="count">{waiting}</span>}
        </a>
        <div class="heading">
          <h1 tabIndex={-1}>{title ?? (status === "live" ? "New session" : "Session")}</h1>
          <p title={cwd}>{[baseName(cwd), state.branch].filter(Boolean).join(" · ")}</p>
        </div>
        {view.usage && <Usage {...view.usage} />}
        <ChangesButton session={session} />
        <SessionMenu id={id} cwd={cwd} title={title} gateway={gateway} navigation={navigation} />
      </header>
      {(status === "reconnecting" || (status === "opening" && listing.status === "offline")) && (
        <p class="banner" role="status">
          <Icon name="spinner" /> Reconnecting…
        </p>
      )}
      {status === "live" && state.isQuiet && (
        <p class="banner" role="status">
          <Icon name="spinner" /> The connection is slow or lost…
        </p>
      )}
      {warning && (
        <p class="banner" role="alert">
          <span>{warning}</span>
          <IconButton icon="cross" label="Dismiss" onClick={() => session.state.set({ warning: undefined })} />
        </p>
      )}
      {problem && (
        <p class="banner error" role="alert">
          {problem}
          {status === "failed" && (
            <button type="button" class="button" onClick={session.reconnect}>
              Try again
            </button>
          )}
        </p>
      )}
      {status === "folderMissing" && <MissingFolder session={session} gateway={gateway} />}
      <Transcript items={view.items} askedId={question && callIdOf(question)} sent={sent}>
        {isEmpty && status === "opening" && <p class="working">Opening…</p>}
        {isEmpty && status === "live" && (
          <div class="blank">
            <h2>What shall we work on?</h2>
            <p>{cwd}</p>
          </div>
        )}
        {view.steering.length > 0 && (
          <div class="outgoing">
            <div class="user">{view.steering.map(PromptPart)}</div>
            <p>Follows this reply</p>
          </div>
        )}
        {state.hasFailed && status === "live" && !outbox.some((message) => message.state === "sending") && (
          <button type="button" class="button retry" onClick={() => session.send(retryText(view))}>
            Retry
          </button>
        )}
        {outbox.map((message) => (
          <OutgoingMessage key={message.id} message={message} session={session} />
        ))}
        {view.running && (state.isStopping || (!question && status === "live")) && (
          <p class="working">{state.isStopping ? "Stopping…" : "Working…"}</p>
        )}
      </Transcript>
      <div class="dock">
        {view.plan.length > 0 && <Plan entries={view.plan} />}
        {question && <QuestionPanel key={question.key} question={question} onLeave={focus} />}
        <Composer session={session} state={state} onSent={() => setSent(sent + 1)} />
      </div>
      <p class="spoken" aria-live="polite" aria-atomic>
        {announcement(state)}
      </p>
    </main>
  )
}
