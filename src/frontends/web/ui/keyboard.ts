/** On a touch screen, focusing a field raises a keyboard over half the page, and Enter means a new line. */
export const hasKeyboard = (): boolean => !matchMedia("(pointer: coarse)").matches
