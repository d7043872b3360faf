/** Every limit that a user can run into. `docs/limits.md` states them. */

const KiB = 1024
const MiB = 1024 * KiB
const SECOND = 1000
const MINUTE = 60 * SECOND

export const MAX_LINE_BYTES = 64 * MiB
export const MAX_JSON_DEPTH = 100
export const MAX_RESULT_CHARS = 50_000
export const MIN_RESULT_CHARS = 2500
/** About a seventh of the window. */
export const RESULT_CHARS_PER_WINDOW_TOKEN = 0.6
export const MAX_PUSH_BYTES = 2 * MiB
export const MAX_EDIT_BYTES = 8 * MiB
export const LARGE_CONTENT_CHARS = 8 * KiB
export const MAX_DIFF_CHARS = 500_000
export const MAX_SHOWN_PATCH_CHARS = 150_000
export const MAX_SCAN_BYTES = 256 * MiB
export const MAX_SPILL_BYTES = 32 * MiB
export const MAX_CONFIG_BYTES = 1 * MiB
export const MAX_CLAUDE_JSON_BYTES = 32 * MiB
export const MAX_IMAGE_BYTES = 3.75 * MiB
export const MAX_REQUEST_IMAGE_CHARS = 24 * MiB
/** What APIs allow each image once a request has many, so that no later image makes an earlier one too large. */
export const MAX_IMAGE_SIDE = 2000
export const MAX_SOURCE_IMAGE_BYTES = 40 * MiB
export const MAX_SOURCE_IMAGE_PIXELS = 64_000_000
export const SCALE_TIMEOUT_MS = 1 * MINUTE
export const MAX_PDF_BYTES = 10 * MiB
export const MAX_PDF_PAGES = 100
export const DEFAULT_PAGE_LINES = 2000
export const MAX_SHOWN_LINE_CHARS = 2000
export const MAX_GREP_LINES = 10_000
export const MAX_GLOB_FILES = 10_000
export const MAX_EDITS = 200
export const NEAR_PATHS_MS = 1 * SECOND
export const MAX_PARALLEL_CALLS = 10
export const MAX_IMPORT_DEPTH = 5
export const MAX_IMPORTS = 200
export const MAX_RULE_FILES = 500
export const MAX_LEXED_CHARS = 20_000
export const MAX_IMPORTED_BYTES = 1 * MiB
export const MAX_CATALOG_DEPTH = 5
export const MAX_CATALOG_FOLDERS = 2000
export const MAX_DESCRIBED_SKILLS = 150
export const MAX_SKILL_LIST_CHARS = 24_000
export const MAX_AGENT_LIST_CHARS = 9000
export const MAX_COMMAND_MENTIONS = 30
export const SESSIONS_PER_PAGE = 50
export const STDIN_FIRST_BYTE_MS = 1 * SECOND
export const PIPE_FIRST_BYTE_MS = 30 * SECOND
export const MAX_STDIN_BYTES = 16 * MiB
export const MAX_COMMAND_CHARS = 100_000
export const MAX_JUDGED_CHARS = 1_000_000

export const EDITOR_FILE_TIMEOUT_MS = 30 * SECOND
export const QUESTION_TIMEOUT_MS = 30 * MINUTE
export const BASH_DEFAULT_TIMEOUT_MS = 2 * MINUTE
export const BASH_MAX_TIMEOUT_MS = 10 * MINUTE
export const SEARCH_TIMEOUT_MS = 1 * MINUTE
export const GIT_TIMEOUT_MS = 1 * MINUTE
export const CHECKOUT_TIMEOUT_MS = 10 * MINUTE
export const MCP_FIRST_WAIT_MS = 10 * SECOND
export const MCP_CALL_TIMEOUT_MS = 10 * MINUTE
export const MCP_SIGN_IN_TIMEOUT_MS = 10 * MINUTE

export const MAX_TURN_REQUESTS = 500
export const MAX_CUT_REPLIES = 3
export const MAX_ANSWER_PARTS = 8
export const WARN_AT_REPEATS = 3
export const STOP_AT_REPEATS = 8
export const MAX_REPAIRS = 4
export const COMPACT_AT_SHARE = 0.8
export const MAX_KEPT_TOKENS = 20_000
export const MAX_KEPT_WORDS_TOKENS = 10_000
export const MCP_TOOLS_SHARE = 0.1
export const MAX_MCP_INSTRUCTIONS_CHARS = 4000
export const MAX_PROJECT_FACTS_BYTES = 1500
export const PROJECT_FACTS_WAIT_MS = 250
export const MAX_MODEL_RETRIES = 5
export const MAX_OUTAGE_RETRIES = 15
export const MAX_BACKOFF_MS = 1 * MINUTE
export const MAX_RETRY_WAIT_MS = 120 * MINUTE
export const MODEL_SILENCE_MS = 5 * MINUTE
export const SLOW_CALL_MS = 1 * SECOND

export const HOOK_TIMEOUT_MS = 10 * MINUTE
export const PROMPT_HOOK_TIMEOUT_MS = 30 * SECOND
export const MAX_HOOK_TIMEOUT_MS = 60 * MINUTE
export const SESSION_END_HOOK_MS = 1200
export const IDLE_NOTIFICATION_MS = 1 * MINUTE
export const MAX_HOOK_OUTPUT_BYTES = 8 * MiB
export const MAX_HOOK_TEXT_CHARS = 10_000
export const MAX_STOP_BLOCKS = 8

export const HOLDER_SILENCE_MS = 5 * SECOND
export const MAX_UNPROMPTED_SESSIONS = 20
export const LOGIN_SHELL_TIMEOUT_MS = 8000
export const JOB_UNTIL_MS = 30_000
export const JOB_NEWS_CHARS = 2000
export const JOB_LINGER_MS = 30 * MINUTE

export const MAX_SANDBOX_MOUNTS = 1000
export const MAX_SANDBOX_FOLDERS = 100_000
export const MAX_SANDBOX_CONNECTIONS = 256
export const MAX_DOMAINS_A_COMMAND = 20
export const MAX_FORWARDED_PORTS = 32

export const DEFAULT_GATEWAY_PORT = 7437
export const MAX_GATEWAY_CONNECTIONS = 1000
export const MAX_HTTP_CONNECTIONS = 256
export const HTTP_IDLE_MS = 30 * MINUTE
export const REQUEST_HEAD_TIMEOUT_MS = 10 * SECOND
export const MIN_BODY_PROGRESS_BYTES = 16 * KiB
export const MAX_BODIES_BYTES = 192 * MiB
export const MAX_MESSAGES_WHILE_BEHIND = 100
export const HEARTBEAT_MS = 30 * SECOND
export const PAIRING_MS = 10 * MINUTE
export const DEVICE_LIFE_MS = 90 * 24 * 60 * MINUTE
export const MIN_EXPOSED_TOKEN_CHARS = 16
export const RECONNECT_WAIT_MS = 30 * SECOND

export const MAX_SNAPSHOT_FILE_BYTES = 8 * MiB
export const MAX_SNAPSHOT_BYTES = 1024 * MiB
export const MAX_SNAPSHOT_FILES = 200_000
export const MAX_UNDO_FILES = 20_000
export const MAX_PAGE_BYTES = 2 * MiB
export const FETCH_TIMEOUT_MS = 30 * SECOND
export const MAX_FETCH_REDIRECTS = 10

export const MAX_FOLDER_COMPLETIONS = 200
export const MAX_FOLDER_ENTRIES = 5000
export const PAGE_SILENCE_MS = 5 * SECOND
export const MAX_MARKDOWN_CHARS = 200_000
export const MAX_HIGHLIGHT_CHARS = 20_000

export const TERMINAL_OUTPUT_LINES = 5
export const TERMINAL_DIFF_LINES = 40
export const TERMINAL_QUESTION_PAUSE_MS = 500
export const TERMINAL_OWN_OUTPUT_LINES = 200
export const MAX_HISTORY_PROMPTS = 1000
export const MAX_HISTORY_PROMPT_CHARS = 100_000
export const MAX_COMPLETIONS = 50
export const MAX_COMPLETED_FILES = 300_000
export const MAX_TYPED_PATHS = 100
export const MAX_ATTACHED_CHARS = 200_000
export const MAX_ATTACHED_MEDIA_BYTES = 40 * MiB
