# pi-acp, with pi, from PATH. pi takes its endpoint and model from files.
mkdir -p "$HOME/.pi/agent"
cat >"$HOME/.pi/agent/models.json" <<END
{
  "providers": {
    "eval": {
      "api": "anthropic-messages",
      "baseUrl": "$ANTHROPIC_BASE_URL",
      "apiKey": "$ANTHROPIC_API_KEY",
      "models": [{ "id": "$ANTHROPIC_MODEL", "contextWindow": $EVAL_WINDOW }]
    }
  }
}
END
# pi keeps 16,384 tokens free by default, which a small window does not have.
reserve=$((EVAL_WINDOW / 4 < 16384 ? EVAL_WINDOW / 4 : 16384))
cat >"$HOME/.pi/agent/settings.json" <<END
{
  "defaultProvider": "eval",
  "defaultModel": "$ANTHROPIC_MODEL",
  "quietStartup": true,
  "compaction": { "reserveTokens": $reserve }
}
END
# pi-acp asks npm for a newer version at each start.
export PI_OFFLINE=1 PI_TELEMETRY=0 npm_config_offline=true
exec pi-acp
