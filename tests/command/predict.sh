# Tests of `somkit predict`.

run_somkit classify "$iris" "$iris" --size 3x3 --out model
mv log classify.log

# Each model repeats its accuracy from `classify`, for any column order and without labels.
awk -F, -v OFS=, '{ print $3, $1, $4, $2 }' "$iris" >shuffled.csv
for scalar in f32 i16 i8; do
  run_somkit predict model/model-$scalar.som "$iris" --out labeled
  accuracy=$(sed -n "s/^accuracy $scalar //p" classify.log)
  grep -q "^accuracy $accuracy on the 150 rows" log
  test "$(awk -F, '$1 == $6 { count++ } END { printf "%.4f", count / 150 }' labeled/predictions.csv)" = "$accuracy"
  run_somkit predict model/model-$scalar.som shuffled.csv --out $scalar
  cmp <(cut -d, -f1-5 labeled/predictions.csv) $scalar/predictions.csv
done
test "$(head -1 i8/predictions.csv)" = prediction,distance,margin,anomaly,line

# Distances have the same unit for every scalar type.
paste -d, {f32,i16}/predictions.csv | awk -F, 'NR > 1 && ($2 - $7) ^ 2 > 0.01 { exit 1 }'

# A missing value is masked, an empty row gets no prediction, and a distant row is an anomaly.
{ head -1 "$iris" | cut -d, -f1-4 && printf '5.0,NA,1.5,0.2\nNA,NA,NA,NA\n50,3,1.5,0.2\n'; } >dirty.csv
run_somkit predict model/model-i8.som dirty.csv --out dirty
test "$(sed -n 2p dirty/predictions.csv | cut -d, -f1,4,5)" = setosa,0,2
test "$(sed -n 3p dirty/predictions.csv)" = ,,,,3
test "$(sed -n 4p dirty/predictions.csv | cut -d, -f4)" = 1

# A label that is not a class is reported, and counts as an error.
head -3 "$iris" | sed 3s/setosa/rosa/ >typo.csv
run_somkit predict model/model-i8.som typo.csv --out typo
grep -q '"rosa" are not classes' log
grep -q '^accuracy 0.5000' log

# An absent column, an absent or different schema and another kind of file are errors.
cut -d, -f2- "$iris" >absent-column.csv
expect_error predict model/model-i8.som absent-column.csv --out refused
grep -q 'has no column' log
mkdir moved
cp model/*.som moved
expect_error predict moved/model-i8.som "$iris" --out refused
grep -q 'needs the inputs.json' log
sed s/setosa/rosa/ model/inputs.json >moved/inputs.json
expect_error predict moved/model-f32.som "$iris" --out refused
grep -q 'does not match' log
sed 's/^ *0\.0*1,$/7,/' model/inputs.json >moved/inputs.json
expect_error predict moved/model-i16.som "$iris" --out refused
grep -q 'does not match' log
expect_error predict "$root/tests/data/v1/iris-i8.som" "$iris" --out refused
grep -q 'format version 1' log
expect_error predict "$root/tests/data/v2/atlas.som" "$iris" --out refused
grep -q 'not a classifier' log
test ! -e refused
