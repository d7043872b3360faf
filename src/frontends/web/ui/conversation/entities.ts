/** Every entity of HTML, as a part of the page that loads apart. */
export { decodeHTMLStrict as decode } from "entities/decode"
