/** What the tab keeps across a reload. A browser may refuse storage, and then it lasts only as long as the page. */
const kept = new Map<string, string>()

export const recall = (key: string): string => {
  try {
    return kept.get(key) ?? sessionStorage.getItem(key) ?? ""
  } catch {
    return ""
  }
}

export const remember = (key: string, value: string): void => {
  if (kept.get(key) === value) return
  kept.set(key, value)
  try {
    if (value === "") sessionStorage.removeItem(key)
    else sessionStorage.setItem(key, value)
  } catch {
    // `kept` has it.
  }
}
