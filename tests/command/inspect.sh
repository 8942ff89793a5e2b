# Tests of `somkit inspect`.

for version in 1 2 3; do
  for file in "$root"/tests/data/v$version/*.som; do
    run_somkit inspect "$file"
    grep -qx "format version: $version" log
  done
done

while read -r file expected; do
  run_somkit inspect "$root/tests/data/$file.som"
  grep -qF "$expected" log
done <<'CASES'
v1/checkpoint next training step: 77
v1/histogram votes for: its 2 nearest nodes
v1/histogram samples: 3
v1/sums samples: 3
v1/scaled-map feature 3: offset 4.0
v1/iris-i8 grid: 4x3
v1/iris-i16 fingerprint: none
v2/iris-i16 scalar type: i16
v2/iris-f32 names: unknown
v2/atlas node attribute
v2/running-scaler feature 0: offset
v2/monitor phase:
v3/monitor features: 2
v3/scaled-map outliers: compressed
v3/periodic-atlas period 360.0
CASES

# A classifier's names come from the schema beside it.
run_somkit classify "$iris" --size 3x3 --out model
run_somkit inspect model/model-i8.som
grep -q '^prototypes of class 2 "virginica": ' log

expect_error inspect "$iris"
grep -q 'not a somkit file' log
head -c 100 model/model-i8.som >truncated.som
expect_error inspect truncated.som
grep -q 'truncated or corrupt' log
