script=$PWD/backup.sh
scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1

fail() { echo "$1"; exit 1; }
# The script's first line picks the shell, whether or not the file is still executable.
backup() { cp "$script" run && chmod +x run && ./run "$@"; }

mkdir "my notes" "no notes" expected
for name in plain.txt "to do.txt" "two  spaces.txt" " leading.txt"; do
  echo "text of $name" > "my notes/$name"
  echo "text of $name" > "expected/$name.bak"
done
echo image > "my notes/a photo.png"

output=$(backup "my notes" "old copies/this week") || fail "It failed on names with spaces"
[ "$output" = "Copied 4 files" ] || fail "For 4 files it printed: $output"
diff -r expected "old copies/this week" || fail "The copies are wrong"

output=$(backup "no notes" "no copies") || fail "It failed on an empty folder"
[ "$output" = "Copied 0 files" ] || fail "For no files it printed: $output"
diff -r "no notes" "no copies" || fail "The destination should be an empty folder"
