# Sourced by the tests that are shell scripts.

# expect STATUS TEXT COMMAND...: the command gives that status, prints that text, and breaks no rule of Vulkan.
expect() {
    local wanted=$1 text=$2 status=0 output
    shift 2
    output=$("$@" 2>&1) || status=$?
    if ((status != wanted)) || [[ $output != *"$text"* || $output == *VUID* ]]; then
        printf 'FAILED: %s\ngave status %s, and should give %s and "%s":\n%s\n' "$*" "$status" "$wanted" "$text" "$output" >&2
        exit 1
    fi
}
