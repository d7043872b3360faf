export const HOST = "localhost"
export const PORT = 8080
export const TIMEOUT_SECONDS = 30
export const MAX_RETRIES = 3
