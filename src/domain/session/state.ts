/** All that the agent needs to know about a session, folded from its log. */
import { HashMap, HashSet } from "effect"
import { NO_USAGE, reminder, type Usage } from "../model/message.ts"
import { titleOf } from "../prompt.ts"
import { tail, withStatus } from "../text.ts"
import { extendTranscript } from "../transcript/projection.ts"
import { emptyTranscript, INTERRUPTED, type Transcript } from "../transcript/transcript.ts"
import { type Changes, NO_CHANGES } from "../undo/changes.ts"
import { EMPTY_TIMELINE, type Moment, type Timeline, travel, withChanges, withTurn } from "../undo/timeline.ts"
import type { ClientPrompt, EventOf, PlanEntry, SessionEvent } from "./events.ts"
import type { Options } from "./options.ts"

/** How much of a running call's output stays on show. */
export const LIVE_TAIL_CHARS = 4000

interface RunningTurn {
  readonly id: string | undefined
  readonly title: string
  readonly before: Moment
  /** The files that it was given or has worked on. */
  readonly paths: ReadonlyArray<string>
  /** Its requests to the model so far, with those of its subagents and its summaries. */
  readonly requests: number
  /** Present once it has given the model a request or cleared its history, and so can be undone. */
  readonly changes?: Changes
}

interface OpenCall {
  readonly id: string
  readonly parentCall: string | undefined
  readonly paths: ReadonlyArray<string>
  readonly hasRun: boolean
  /** The tail of it. */
  readonly output: string
}

export interface SessionState {
  /** Of the log's newest records. */
  readonly format: number | undefined
  readonly cwd: string | undefined
  readonly title: string | undefined
  /** The model is empty until a `Configured` event names one. */
  readonly options: Options
  readonly isModelProvisional: boolean
  readonly modelsUsed: ReadonlySet<string>
  readonly remembered: ReadonlyArray<EventOf<"Remembered">>
  readonly clientPrompt: ClientPrompt | undefined
  readonly lost: number
  readonly transcript: Transcript
  readonly plan: ReadonlyArray<PlanEntry>
  readonly turn: RunningTurn | undefined
  readonly timeline: Timeline
  /** Calls that have started and not ended. */
  readonly openCalls: ReadonlyArray<OpenCall>
  readonly callIds: HashSet.HashSet<string>
  /** The files that the session has read, edited or been given, with the last version that any conversation saw. */
  readonly files: HashMap.HashMap<string, string | undefined>
  readonly usage: Usage
  /** In US dollars. Absent once any request had no known price. */
  readonly cost: number | undefined
}

export const initialState: SessionState = {
  format: undefined,
  cwd: undefined,
  title: undefined,
  options: { mode: "default", model: "", effort: "default" },
  isModelProvisional: false,
  modelsUsed: new Set(),
  remembered: [],
  clientPrompt: undefined,
  lost: 0,
  transcript: emptyTranscript,
  plan: [],
  turn: undefined,
  timeline: EMPTY_TIMELINE,
  openCalls: [],
  callIds: HashSet.empty(),
  files: HashMap.empty(),
  usage: NO_USAGE,
  cost: 0,
}

export const addCost = (total: number | undefined, cost: number | undefined): number | undefined =>
  total === undefined || cost === undefined ? undefined : total + cost

const pathsOf = ({ openCalls }: SessionState, callId: string): ReadonlyArray<string> =>
  openCalls.find(({ id }) => id === callId)?.paths ?? []

const visiting = (turn: RunningTurn | undefined, paths: ReadonlyArray<string>): RunningTurn | undefined =>
  turn && paths.length > 0 ? { ...turn, paths: [...new Set([...turn.paths, ...paths])] } : turn

/** The protocol leaves a refused prompt, and all that followed it, out of later requests. */
const afterRefusal = (before: Transcript, note: string | undefined): Transcript =>
  note ? extendTranscript(before, { _tag: "Told", blocks: [reminder(note)], request: false }) : before

const undoable = ({ turn }: SessionState): Partial<SessionState> => ({ turn: turn && { changes: NO_CHANGES, ...turn } })

const changes = (state: SessionState, event: SessionEvent): Partial<SessionState> | undefined => {
  switch (event._tag) {
    case "Opened":
      return { format: event.format, cwd: event.cwd }
    case "Titled":
      return { title: event.title }
    case "Configured":
      return {
        options: event.options,
        isModelProvisional: event.provisional === true,
        modelsUsed: new Set(state.isModelProvisional ? [] : state.modelsUsed).add(event.options.model),
      }
    case "Remembered":
      return { remembered: [...state.remembered.filter(({ rule }) => rule !== event.rule), event] }
    case "Forgot":
      return { remembered: state.remembered.filter(({ rule }) => rule !== event.rule) }
    case "Instructed":
      return { clientPrompt: { mode: event.mode, text: event.text } }
    case "Recovered":
      return { lost: event.lost }
    case "Prompted": {
      const title = titleOf(event.prompt)
      const before = { transcript: state.transcript, plan: state.plan }
      return { turn: { id: event.turnId, title, before, paths: [], requests: 0 }, title: state.title ?? title }
    }
    case "Told":
      return event.request ? undoable(state) : undefined
    case "Cleared":
      return undoable(state)
    case "Changed":
      return state.turn
        ? { turn: { ...state.turn, changes: event.changes } }
        : { timeline: withChanges(state.timeline, event.turnId, event.changes) }
    case "Planned":
      return { plan: event.entries }
    case "Rewound": {
      const arrived = travel(state.timeline, event.to)
      const files = HashMap.map(state.files, () => undefined)
      return arrived && { ...arrived, files, turn: state.turn && { ...state.turn, before: arrived } }
    }
    case "TurnEnded": {
      if (state.turn?.changes === undefined) return { turn: undefined }
      const { id, title, before, changes: made } = state.turn
      const transcript = event.stop === "refusal" ? afterRefusal(before.transcript, event.note) : state.transcript
      const after = { transcript, plan: state.plan }
      return {
        ...after,
        turn: undefined,
        timeline: withTurn(state.timeline, { id, cwd: state.cwd, title, before, after, changes: made }),
      }
    }
    case "CallArriving":
    case "CallStarted": {
      const { id, parentCall } = event
      const call = { id, parentCall, paths: event._tag === "CallStarted" ? event.paths : [], hasRun: false, output: "" }
      return {
        openCalls: [...state.openCalls.filter((open) => open.id !== id), call],
        callIds: HashSet.add(state.callIds, id),
      }
    }
    // The record that started the call may be damaged, and it must end all the same.
    case "CallPreviewed":
    case "CallRunning": {
      const paths = pathsOf(state, event.id)
      const call = {
        id: event.id,
        parentCall: event.parentCall,
        paths,
        hasRun: event._tag === "CallRunning",
        output: "",
      }
      return { openCalls: [...state.openCalls.filter(({ id }) => id !== event.id), call] }
    }
    case "Replied":
      return {
        isModelProvisional: false,
        callIds: event.blocks.reduce(
          (ids, block) => (block.type === "tool_use" ? HashSet.add(ids, block.id) : ids),
          state.callIds,
        ),
      }
    case "CallOutput":
      return {
        openCalls: state.openCalls.map((call) =>
          call.id === event.id ? { ...call, output: tail(call.output + event.text, LIVE_TAIL_CHARS) } : call,
        ),
      }
    case "CallEnded":
      return {
        openCalls: state.openCalls.filter(({ id }) => id !== event.id),
        turn: visiting(state.turn, event.failed ? [] : pathsOf(state, event.id)),
      }
    case "Saw":
      if (event.digest !== undefined) return { files: HashMap.set(state.files, event.path, event.digest) }
      return {
        files: HashMap.has(state.files, event.path) ? state.files : HashMap.set(state.files, event.path, undefined),
        turn: visiting(state.turn, [event.path]),
      }
    case "Metered":
      return {
        turn: state.turn && { ...state.turn, requests: state.turn.requests + 1 },
        cost: addCost(state.cost, event.cost),
        usage: {
          input: state.usage.input + event.usage.input,
          output: state.usage.output + event.usage.output,
          cacheRead: state.usage.cacheRead + event.usage.cacheRead,
          cacheWrite: state.usage.cacheWrite + event.usage.cacheWrite,
        },
      }
    default:
      return undefined
  }
}

export const advance = (state: SessionState, event: SessionEvent): SessionState => {
  const transcript = extendTranscript(state.transcript, event)
  const changed = changes(state, event)
  if (changed) return { ...state, transcript, ...changed }
  return transcript === state.transcript ? state : { ...state, transcript }
}

/** Takes each run of a reply's deltas in one step. */
export const advanceAll = (state: SessionState, events: ReadonlyArray<SessionEvent>): SessionState => {
  let next = state
  let text = ""
  for (const event of events) {
    if (event._tag === "Text" && event.parentCall === undefined) text += event.text
    else {
      next = advance(text === "" ? next : advance(next, { _tag: "Text", text }), event)
      text = ""
    }
  }
  return text === "" ? next : advance(next, { _tag: "Text", text })
}

/** The events that end every open call as failed, keeping the output that was on show. */
export const failOpenCalls = (state: SessionState): ReadonlyArray<SessionEvent> =>
  state.openCalls.map(({ id, parentCall, hasRun, output }) => ({
    _tag: "CallEnded",
    id,
    parentCall,
    failed: true,
    text: (output && `${output.trimEnd()}\n\n`) + (hasRun ? INTERRUPTED : "Not run: the turn ended first."),
    ...(hasRun && { shown: withStatus(output.trimEnd(), "Interrupted before it finished.") }),
  }))
