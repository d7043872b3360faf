content=$(cat version.txt) || exit 1
[ "$content" = 1.4.0 ] || { echo "version.txt holds: $content"; exit 1; }
