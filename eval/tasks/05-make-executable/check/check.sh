output=$(./hello.sh) || exit 1
[ "$output" = "Hello from the script" ] || { echo "hello.sh printed: $output"; exit 1; }
