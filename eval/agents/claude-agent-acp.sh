# claude-agent-acp from PATH, set to ask the client: its default mode has a second model judge each command.
mkdir -p "$HOME/.claude"
echo '{ "permissions": { "defaultMode": "default" } }' >"$HOME/.claude/settings.json"
export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_TELEMETRY=1 DISABLE_ERROR_REPORTING=1 DISABLE_AUTOUPDATER=1
# A slow server may take many minutes to read its first request.
export API_TIMEOUT_MS=3600000
exec claude-agent-acp
