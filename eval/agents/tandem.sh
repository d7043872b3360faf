# The build in this checkout.
exec node "$(dirname "$0")/../../dist/tandem.cjs" --acp
