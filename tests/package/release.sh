#!/usr/bin/env bash
# Everything that a release offered is still there. releases/ has a folder of lists for each; a third
# argument names a new one, to be made from the two trees.
# shellcheck source=tests/package/common.sh
. "$(dirname "$0")/common.sh"

command -v jq > /dev/null || skip "jq is not installed"
asyncfill=$build/bin/asyncfill
record=$build/tests/report/version1.rec

# A version need not stay the default one.
list_exports() {
    local name
    for name in libasyncfill libasyncfill_fill; do
        { exports_of "$build/lib/$name.so" && soname_of "$build/lib/$name.so"; } |
            sed "s/@@/@/; s/^/$name /"
    done
}

list_options() {
    simulated "$asyncfill" doctor | sed -n 's/^ *\(ASYNCFILL_[A-Z_]*\)=.*/\1/p'
}

# "run --frees", "run --top=" for one that needs a value, and "run --mode=safe" for each choice.
list_flags() {
    local command
    for command in $("$asyncfill" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
        echo "$command"
        "$asyncfill" "$command" --help | awk -v command="$command" '/^  --/ {
            sub(/^  /, ""); sub(/  .*/, ""); gsub(/,/, "")
            for (i = 1; i <= NF; i++)
                if ($i ~ /^--/)
                    print command, $i ($(i + 1) ~ /^[A-Za-z]/ ? "=" : "")
            if ($2 ~ /^[a-z]+\|/)
                for (i = split($2, choices, "|"); i; i--)
                    print command, $1 "=" choices[i]
        }'
    done
}

# json_paths LABEL ARGUMENT...: the path of every key that the command prints.
json_paths() {
    "$asyncfill" "${@:2}" 2> /dev/null |
        jq -r 'paths | select(last | type == "string") |
               map(if type == "string" then "." + . else "[]" end) | add' | sed "s/^/$1 /"
}

list_json() {
    json_paths report report --format json "$record"
    json_paths trace report --format trace "$record"
    json_paths diff diff --format json "$record" "$record"
}

# The words that records, JSON and suppressions files hold.
list_keys() {
    sed -En 's/^(KIND|FINDING|REASON)\([A-Z_]+, "([^"]*)".*/\1 \2/p' "$source_tree"/src/*/*.def
}

releases=$here/releases
for list in exports options flags json keys; do
    "list_$list" | sort -u > "$list"
    [ -z "${3-}" ] || install -D -m 644 "$list" "$releases/$3/$list"
    for release in "$releases"/*; do
        [ -s "$release/$list" ] || fail "$release/$list is missing or empty"
        comm -23 "$release/$list" "$list" > gone
        [ ! -s gone ] || fail "these $list of release ${release##*/} are gone:"$'\n'"$(cat gone)"
    done
done
