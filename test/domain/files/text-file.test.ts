import { expect, it } from "@effect/vitest"
import { Effect, Result, Schema } from "effect"
import iconv from "iconv-lite"
import { replaceText } from "../../../src/domain/files/edit.ts"
import { UNKNOWN } from "../../../src/domain/files/encoding.ts"
import { encodeText, encodingNamed, loadText, withText } from "../../../src/domain/files/text-file.ts"
import { pick, textOf } from "../../support/generators.ts"
import { seeded } from "../../support/seeded.ts"

/** In one encoding or another, the second byte of each of these wide characters is one of these ASCII ones. */
const PIECES = ["a", "@", "\\", "|", "0", "$", "B", " ", "\n", "表", "ソ", "功", "丂", "é", "Ж", "한", "€", "😀"]
const ASCII = PIECES.filter((piece) => piece < "\x80")
const LEGACY = ["windows-1252", "iso-8859-1", "koi8-r", "gbk", "gb18030", "big5", "shift_jis", "euc-jp", "euc-kr"]
const UNICODE = ["utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be"]

/** The bytes after an edit, or undefined if it fails. */
const edited = Effect.fn(function* (bytes: Uint8Array, from: string, to: string, name?: string) {
  const named = name === undefined ? undefined : yield* encodingNamed(name)
  const file = yield* loadText(bytes, named)
  if (!file) return undefined
  return replaceText(file.text, { from, to, all: true, asciiOnly: file.encoding === UNKNOWN }).pipe(
    Result.flatMap((text) => encodeText(withText(file, text, named))),
    Result.map((result) => Buffer.from(result)),
    Result.getOrUndefined,
  )
})

const holds = (name: string, text: string) => iconv.decode(iconv.encode(text, name), name) === text
const heldIn = (name: string, text: string) => Array.from(text, (one) => (holds(name, one) ? one : "a")).join("")
const edits = { text: textOf(PIECES, 1, 30), from: textOf(PIECES, 1, 1), to: textOf(PIECES, 0, 3) }

it.effect.prop(
  "with its encoding named, an edit gives the intended text, and fails only if the encoding cannot hold that",
  { name: pick([...LEGACY, ...UNICODE]), ...edits },
  Effect.fn(function* ({ name, text, from, to }) {
    const before = heldIn(name, text + from)
    const intended = before.split(from).join(to)
    const result = yield* edited(iconv.encode(before, name), from, to, name)
    expect(result).toEqual(intended !== before && holds(name, to) ? iconv.encode(intended, name) : undefined)
  }),
  seeded(2000),
)

it.effect.prop(
  "a byte order mark settles the encoding, whichever is named",
  { name: pick(UNICODE), named: pick([undefined, "gbk", "utf-8"]), ...edits },
  Effect.fn(function* ({ name, named, text, from, to }) {
    const marked = (body: string) => iconv.encode(`\ufeff${body}`, name)
    const result = yield* edited(marked(text + from), from, to, named)
    expect(result).toEqual(from === to ? undefined : marked((text + from).split(from).join(to)))
  }),
  seeded(500),
)

it.effect.prop(
  "with no encoding named, an edit either fails or gives the intended text",
  { name: pick(LEGACY), ...edits, from: textOf(ASCII, 1, 2) },
  Effect.fn(function* ({ name, text, from, to }) {
    // These letters make sure that the bytes are not valid UTF-8 by chance.
    const before = heldIn(name, `éЖ表한 ${text}${from}`)
    const result = yield* edited(iconv.encode(before, name), from, to)
    if (result) expect(iconv.decode(result, name)).toBe(before.split(from).join(to))
  }),
  seeded(3000),
)

it.effect.prop(
  "any bytes that decode as text encode to the same bytes",
  {
    start: pick([[], [0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff], [0x1b, 0x24]]),
    name: pick([...LEGACY, ...UNICODE]),
    rest: Schema.Uint8Array,
  },
  Effect.fn(function* ({ start, name, rest }) {
    const bytes = Buffer.from([...start, ...rest])
    const file = yield* loadText(bytes, yield* encodingNamed(name))
    if (file) expect(Buffer.from(Result.getOrThrow(encodeText(file)))).toEqual(bytes)
    else expect(bytes).toContain(0)
  }),
  seeded(2000),
)

it.effect("the wide characters of ISO-2022-JP are not taken for the ASCII that spells them", () =>
  Effect.gen(function* () {
    const file = (word: string) => Buffer.from(`\x1b$BF|K\\8l\x1b(B ${word}\n`)
    expect(new TextDecoder("iso-2022-jp").decode(file("a|b"))).toBe("日本語 a|b\n")
    expect(yield* edited(file("a|b"), "|", "/")).toEqual(file("a/b"))
    expect(yield* edited(file("a|b"), "a", "日")).toBeUndefined()
  }),
)
