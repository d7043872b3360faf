/** Which paths best complete what a user has typed. One pass over them, so that a large project answers within a frame. */

export interface Candidate {
  /** Relative. A folder's ends with a slash. */
  readonly path: string
  readonly lower: string
  /** Where its last name starts in `lower`. */
  readonly nameAt: number
}

const candidate = (path: string): Candidate => {
  const lower = path.toLowerCase()
  return { path, lower, nameAt: lower.lastIndexOf("/", lower.length - 2) + 1 }
}

/** The files, and the folders that hold them. */
export const candidatesOf = (files: ReadonlyArray<string>): ReadonlyArray<Candidate> => {
  const folders = new Set<string>()
  for (const file of files) {
    for (let end = file.lastIndexOf("/"); end > 0; end = file.lastIndexOf("/", end - 1)) {
      const folder = file.slice(0, end + 1)
      if (folders.has(folder)) break
      folders.add(folder)
    }
  }
  return [...folders, ...files].map(candidate)
}

const hasInOrder = (text: string, from: number, letters: string): boolean => {
  let at = from
  for (const letter of letters) {
    at = text.indexOf(letter, at) + 1
    if (at === 0) return false
  }
  return true
}

/** Letters strewn over a whole path match so much that they count only where nothing else does. */
const SCATTERED = 7

/** Lower is better, and undefined is no match. */
const gradeOf = ({ lower, nameAt }: Candidate, query: string): number | undefined => {
  if (!hasInOrder(lower, 0, query)) return undefined
  if (lower === query) return query.endsWith("/") ? undefined : 0
  if (lower.startsWith(query) && nameAt <= query.length) return lower[nameAt] === "." ? 2 : 1
  if (lower.startsWith(query, nameAt)) return 3
  if (lower.includes(query, nameAt)) return 4
  if (lower.includes(query)) return 5
  return hasInOrder(lower, nameAt, query) ? 6 : SCATTERED
}

/** Best first, and shortest first among equals. Only as much is sorted as is given. */
export const bestMatches = (
  candidates: ReadonlyArray<Candidate>,
  typed: string,
  max: number,
): ReadonlyArray<string> => {
  const query = typed.toLowerCase()
  const byGradeAndLength: Array<Array<Array<string> | undefined> | undefined> = []
  for (const one of candidates) {
    const grade = gradeOf(one, query)
    if (grade !== undefined) ((byGradeAndLength[grade] ??= [])[one.path.length] ??= []).push(one.path)
  }
  const best: Array<string> = []
  for (const [grade, byLength = []] of byGradeAndLength.entries()) {
    if (grade === SCATTERED && best.length > 0) break
    for (const equals of byLength)
      if (equals && best.length < max) best.push(...equals.toSorted().slice(0, max - best.length))
  }
  return best
}
