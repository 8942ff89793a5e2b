# `somkit classify` runs without arguments, and the firmware's checked-in models are up to date.

run_somkit classify
for file in "$root"/examples/firmware/model/*; do cmp "$file" "target/classify/${file##*/}"; done
